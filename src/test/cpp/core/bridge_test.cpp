// What the jars of earlier releases ask of the core, which may be newer than they are.
#include "bridge/bridge.hpp"

#include <numeric>

#include "fixture.hpp"

namespace support {
namespace {

using Bridge = GpuTest;

TEST_F(Bridge, SmallCopiesTake32KiB) {
  struct alignas(4096) Pages {
    std::array<int, 8192> values{};
  };
  constexpr int64_t kSize = sizeof(Pages);
  Pages sent;
  Pages received;
  std::iota(sent.values.begin(), sent.values.end(), 3);
  const int64_t context = cleat_context_open(0, nullptr, 0, -1, -1, false);
  const int64_t queue = cleat_stream_create(context);
  const int64_t buffer = cleat_allocate(queue, kSize, false);
  EXPECT_EQ(cleat_small_upload(queue, buffer, 0, reinterpret_cast<int64_t>(&sent), kSize, true), 0);
  EXPECT_EQ(cleat_small_download(queue, buffer, 0, reinterpret_cast<int64_t>(&received), kSize), 0);
  EXPECT_TRUE(received.values == sent.values);
  const int64_t closing = cleat_context_close(context);
  EXPECT_EQ(cleat_wait(closing, INT64_MAX), CLEAT_DONE);
  cleat_release(closing);
}

}  // namespace
}  // namespace support
