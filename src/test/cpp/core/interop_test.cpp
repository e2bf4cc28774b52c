#include "api/access.hpp"
#include "cleat/shared.hpp"
#include "fixture.hpp"

namespace support {
namespace {

using cleat::detail::Access;
using Interop = GpuTest;

CUcontext current_context() {
  CUcontext current = nullptr;
  FOREIGN(cuCtxGetCurrent)(&current);
  return current;
}

TEST_F(Interop, ABorrowLendsAddressesAndCountsWhatWasQueuedAsAUse) {
  const auto other = gpu.new_stream();
  const auto values = upload(stream, {1, 2, 3, 4});
  const auto result = gpu.allocate(8);
  const Stall held = stall(stream);
  {
    const cleat::Borrow raw = stream.borrow(values, result);
    EXPECT_NE(current_context(), nullptr);
    EXPECT_ERROR(raw.address(gpu.allocate(4)), std::invalid_argument, "not borrowed");
    values.close();
    const auto from = reinterpret_cast<CUdeviceptr>(raw.address<int>(values.slice(8, 8)));
    const auto to = reinterpret_cast<CUdeviceptr>(raw.address(result));
    EXPECT_EQ(FOREIGN(cuMemcpyDtoDAsync)(to, from, 8, raw.stream()), CUDA_SUCCESS);
  }
  EXPECT_EQ(current_context(), nullptr);
  other.fill_ints(gpu.allocate(16), -1);
  other.synchronize();
  EXPECT_TRUE(held.end());
  EXPECT_THAT(download(stream, result), testing::ElementsAre(3, 4));
}

TEST_F(Interop, WhatIsSharedLivesUntilBothOwnersHaveLetGo) {
  const auto own = cleat::Context::open(0);
  const auto first = upload(own.stream(), {1, 2, 3});
  const auto second = cleat::detail::share_device_buffer(Access::range(first.slice(4, 8)));
  const auto third = cleat::detail::share_device_buffer(Access::range(second));
  const auto queue = cleat::detail::share_stream({Access::handle(own.stream())});
  first.close();
  third.close();
  EXPECT_ERROR(queue.fill_ints(first, 0), cleat::StateError, "closed");
  EXPECT_ERROR(cleat::detail::share_device_buffer(Access::range(first)), cleat::StateError,
               "closed");
  EXPECT_EQ(own.memory_stats().device_live_bytes, 12);
  own.close();
  queue.launch(add, {{}, {2}}, second, second, 2, 10);
  EXPECT_THAT(download(queue, second), testing::ElementsAre(12, 13));
}

}  // namespace
}  // namespace support
