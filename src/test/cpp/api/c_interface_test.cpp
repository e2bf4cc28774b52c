// What the C interface adds to the C++ wrappers, which stand on it: raw numbers as input.
#include "fixture.hpp"

namespace support {
namespace {

using cleat::detail::Access;
using CInterface = GpuTest;

/// The kind of an error, which is freed; or 0.
int kind_of(cleat_result result) {
  if (result >= 0) return 0;
  const int kind = cleat_error_kind(result);
  EXPECT_EQ(std::strlen(cleat_text(result)), cleat_text_size(result));
  cleat_text_free(result);
  return kind;
}

TEST_F(CInterface, AnyNumberIsSafeAsAHandle) {
  const auto buffer = gpu.allocate(4);
  for (const cleat_handle wrong : {cleat_handle{0}, cleat_handle{-1}, cleat_handle{12345},
                                   INT64_MAX, Access::handle(buffer)}) {
    EXPECT_EQ(kind_of(cleat_stream_create(wrong)), CLEAT_ERROR_STATE) << wrong;
    EXPECT_EQ(kind_of(cleat_capture_begin(wrong)), CLEAT_ERROR_STATE) << wrong;
    EXPECT_EQ(kind_of(cleat_wait(wrong, 0)), CLEAT_ERROR_STATE) << wrong;
  }
  EXPECT_EQ(cleat_release(-1), 0);
}

TEST_F(CInterface, AnyNumberIsSafeAsAKernel) {
  const cleat_result of_a_closed_module = [&] {
    const auto other = load_kernels(gpu);
    return cleat_module_kernel(Access::handle(other), "add", -1);
  }();
  ASSERT_GT(of_a_closed_module, 0);
  for (const std::int64_t wrong : {INT64_C(0), INT64_C(-1), INT64_MAX, of_a_closed_module}) {
    EXPECT_EQ(kind_of(cleat_kernel_parameter_count(Access::handle(kernels), wrong)),
              CLEAT_ERROR_ARGUMENT)
        << wrong;
  }
}

TEST_F(CInterface, NegativeSizesAndUnknownKindsAreRefused) {
  const auto owner = gpu.allocate(16);
  const cleat_handle queue = Access::handle(stream);
  const cleat_handle buffer = Access::handle(owner);
  std::array<char, 16> host{};
  std::array<std::int64_t, 2> out{};
  EXPECT_EQ(kind_of(cleat_allocate(queue, -1, CLEAT_MEMORY_DEVICE, -1)), CLEAT_ERROR_ARGUMENT);
  EXPECT_EQ(kind_of(cleat_allocate(queue, 1, 2, -1)), CLEAT_ERROR_ARGUMENT);
  EXPECT_EQ(kind_of(cleat_allocate(queue, 1, CLEAT_MEMORY_PINNED, -1)), CLEAT_ERROR_ARGUMENT);
  EXPECT_EQ(kind_of(cleat_stream_upload(queue, host.data(), -1)), CLEAT_ERROR_ARGUMENT);
  const cleat_span whole = cleat_buffer_span(buffer, 0, 16);
  const cleat_span on_host = cleat_host_span(host.data(), 16);
  EXPECT_EQ(kind_of(cleat_stream_fill(queue, whole, 0, 0)), CLEAT_ERROR_ARGUMENT);
  EXPECT_EQ(kind_of(cleat_borrow_open(queue, &whole, -1, out.data())), CLEAT_ERROR_ARGUMENT);
  EXPECT_EQ(kind_of(cleat_stream_fill(queue, cleat_buffer_span(buffer, -4, 4), 0, 1)),
            CLEAT_ERROR_RANGE);
  EXPECT_EQ(kind_of(cleat_stream_copy(queue, cleat_buffer_span(buffer, 0, -1), on_host)),
            CLEAT_ERROR_RANGE);
  EXPECT_EQ(kind_of(cleat_stream_copy(queue, on_host, cleat_buffer_span(buffer, 8, 16))),
            CLEAT_ERROR_RANGE);
  EXPECT_EQ(gpu.memory_stats().device_live_bytes, 16);
}

TEST_F(CInterface, ASpanThatItsFlagsRuleOutIsRefused) {
  const auto owner = upload(stream, {7});
  const cleat_handle queue = Access::handle(stream);
  int host = 0;
  cleat_span target = cleat_host_span(&host, 4);
  EXPECT_EQ(kind_of(cleat_stream_fill(queue, target, 0, 1)), CLEAT_ERROR_ARGUMENT);
  target.flags |= CLEAT_SPAN_READ_ONLY;
  EXPECT_EQ(kind_of(cleat_stream_copy(queue, Access::span(owner), target)), CLEAT_ERROR_ARGUMENT);
  EXPECT_EQ(host, 0);
  cleat_span flagged = Access::span(owner);
  flagged.flags = 8;
  EXPECT_EQ(kind_of(cleat_stream_fill(queue, flagged, 0, 1)), CLEAT_ERROR_ARGUMENT);
}

TEST_F(CInterface, ASpanOfAModuleLiesInOneVariable) {
  const cleat_span whole = Access::span(kernels.global("counter"));
  const auto fill = [&](std::int64_t offset, std::int64_t size) {
    const cleat_span span = cleat_buffer_span(whole.buffer, offset, size);
    return kind_of(cleat_stream_fill(Access::handle(stream), span, 0, 1));
  };
  EXPECT_EQ(fill(whole.offset, whole.size), 0);
  EXPECT_EQ(fill(whole.offset + 1, whole.size), CLEAT_ERROR_RANGE);
  EXPECT_EQ(fill(0, 4), CLEAT_ERROR_RANGE);
}

TEST_F(CInterface, AReleaseSignalServesOneWrapper) {
  const cleat::detail::Owner signal(cleat_release_signal_create());
  const cleat::detail::Owner first(cleat_wrap_stream(Access::handle(gpu), 0, signal.get()));
  EXPECT_GT(first.get(), 0);
  EXPECT_EQ(kind_of(cleat_wrap_stream(Access::handle(gpu), 0, signal.get())), CLEAT_ERROR_STATE);
}

TEST_F(CInterface, ACopyWithinOneBufferOrWithNoneIsRefused) {
  const auto pinned = gpu.allocate_pinned(4);
  int pageable = 0;
  for (const cleat_span& side : {Access::span(pinned), cleat_host_span(&pageable, 4)}) {
    EXPECT_EQ(kind_of(cleat_stream_copy(Access::handle(stream), side, side)), CLEAT_ERROR_ARGUMENT);
  }
}

TEST_F(CInterface, ALaunchWithAMalformedOrMissingValueOrAnotherModulesKernelIsRefused) {
  const auto cells = upload(stream, {1});
  const auto other = load_kernels(gpu);
  const cleat_handle module = Access::handle(kernels);
  const int one = 1;
  std::vector values{cleat_buffer_value(0, Access::span(cells)),
                     cleat_buffer_value(1, Access::span(cells)),
                     cleat_plain_value(2, CLEAT_VALUE_SIGNED, &one, 4),
                     cleat_plain_value(3, CLEAT_VALUE_SIGNED, &one, 4)};
  const auto launch = [&](cleat_handle kernels_module) {
    const cleat_launch record{
        module, cleat_module_kernel(kernels_module, "add", -1), {1, 1, 1},     {1, 1, 1},
        0,      static_cast<std::uint32_t>(values.size()),      values.data(), 0};
    return kind_of(cleat_stream_launch(Access::handle(stream), &record));
  };
  EXPECT_EQ(launch(module), 0);
  EXPECT_EQ(launch(Access::handle(other)), CLEAT_ERROR_ARGUMENT);
  const cleat_value right = values[2];
  for (const cleat_value& malformed :
       {cleat_plain_value(2, 99, &one, 4), cleat_plain_value(2, CLEAT_VALUE_SIGNED, &one, 3),
        cleat_plain_value(2, CLEAT_VALUE_BYTES, &one, 4), cleat_field(right, 8, 0),
        cleat_plain_value(0, CLEAT_VALUE_SIGNED, &one, 4)}) {
    values[2] = malformed;
    EXPECT_EQ(launch(module), CLEAT_ERROR_ARGUMENT);
  }
  values[2] = right;
  values.push_back(values.back());
  EXPECT_EQ(launch(module), CLEAT_ERROR_ARGUMENT);
  values.pop_back();
  values.erase(values.begin() + 2);
  EXPECT_EQ(launch(module), CLEAT_ERROR_ARGUMENT);
  EXPECT_THAT(download(stream, cells), testing::ElementsAre(2));
}

}  // namespace
}  // namespace support
