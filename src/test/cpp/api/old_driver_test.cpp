// The ways for drivers of CUDA 12. CTest runs these again with the simulator as two of those.
#include "fixture.hpp"

namespace support {
namespace {

class OldDriver : public GpuTest {
 protected:
  void SetUp() override {
    if (version >= 13000) GTEST_SKIP() << "It needs a driver for CUDA 12.";
  }

  cleat::Module load_text(const std::string& ptx) const {
    return gpu.load_module(std::as_bytes(std::span(ptx)));
  }

  const int version = static_cast<int>(cleat_driver_version());
  const std::string supports = "The driver supports CUDA " + cleat::driver::version_text(version);
};

TEST_F(OldDriver, RunsThePtxAndTheCompressedFatbinsOfNvcc13) {
  for (const char* file : {"types.ptx", "types.fatbin"}) {
    const cleat::Module types = gpu.load_module(beside_program(file));
    const cleat::DeviceBuffer out = stream.allocate(sizeof(double));
    stream.launch(types.kernel("cpp_float"), {}, 2, out);
    double found = 0;
    stream.copy(out, std::as_writable_bytes(std::span(&found, 1)));
    EXPECT_EQ(found, 2) << file;
    EXPECT_ERROR(stream.launch(types.kernel("cpp_float"), {}, 2.0, out), std::invalid_argument,
                 "of type float");
    EXPECT_ERROR(types.kernel("cpp_flot"), std::invalid_argument, "cpp_float");
  }
}

TEST_F(OldDriver, ChecksArgumentsAgainstTheCodeThatTheDeviceRuns) {
  const cleat::Module code = gpu.load_module(beside_program("by_architecture.fatbin"));
  const cleat::DeviceBuffer out = stream.allocate(sizeof(int));
  stream.launch(code.kernel("store"), {}, 1000, out);
  EXPECT_THAT(download(stream, out), testing::ElementsAre(1000));
  EXPECT_ERROR(stream.launch(code.kernel("store"), {}, 1000LL, out), std::invalid_argument,
               "4 bytes");
}

TEST_F(OldDriver, ReusesClosedPinnedMemoryWhileAStreamIsBusy) {
  const auto own = cleat::Context::open(0, {.pinned_memory_limit = 128 * kMiB});
  const Stall held = stall(stream);
  // Without reuse, these would come to more than the gibibyte at which an allocation waits.
  for (std::size_t i = 0; i < 150; ++i) {
    own.allocate_pinned((9 + i * 7 % 20) * kMiB + i).bytes().back() = std::byte{1};
    if (!simulated()) continue;
    ASSERT_LT(sim("host-bytes"), 256 * kMiB) << i;
  }
  EXPECT_TRUE(held.end());
}

TEST_F(OldDriver, ClearsPinnedMemoryThatAnotherContextHasJustClosed) {
  const Stall held = stall(stream);
  const auto other = cleat::Context::open(0);
  const std::byte* place = nullptr;
  {
    const auto secret = other.allocate_pinned(40 * kMiB);
    std::ranges::fill(secret.bytes(), std::byte{7});
    place = secret.bytes().data();
  }
  ASSERT_TRUE(eventually([&] { return other.memory_stats().pinned_cached_bytes == 0; }));
  const auto next = gpu.allocate_pinned(36 * kMiB);
  EXPECT_EQ(next.bytes().data(), place);
  EXPECT_EQ(std::ranges::count(next.bytes(), std::byte{0}), 36 * kMiB);
  EXPECT_TRUE(held.end());
  // The free that was listed for the first buffer must leave the second alone.
  gpu.trim();
  const auto sevens = upload(stream, {7, 7});
  stream.copy(sevens, next.slice(0, sevens.size()));
  stream.synchronize();
  EXPECT_EQ(std::ranges::count(next.bytes(), std::byte{7}), 2);
}

TEST_F(OldDriver, IsNamedAsTheCauseWhenCodeIsTooNew) {
  if (!simulated()) GTEST_SKIP() << "A newer driver may be passing for an old one.";
  for (const char* file : {"kernels.cubin", "images/no_ptx.fatbin"}) {
    EXPECT_ERROR(gpu.load_module(beside_program(file)), cleat::Error,
                 "It is machine code of CUDA 13.");
    EXPECT_ERROR(gpu.load_module(beside_program(file)), cleat::Error, supports);
  }
  EXPECT_ERROR(load_text(".version 9.0\n.target sm_75\n.entry k() { novel; }"), cleat::Error,
               "an instruction that the driver lacks. " + supports);
  EXPECT_ERROR(load_text(".version 10.0\n.target sm_75\n"), cleat::Error, supports);
}

TEST_F(OldDriver, GivesNoOffsetThatTheDeviceMayChange) {
  const auto code = load_text(
      ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k(.param .u8 a, "
      ".param .u64 b, .param .align 64 .b8 c[64], .param .u8 d) { ret; }");
  const auto module = cleat::detail::Access::handle(code);
  std::array<std::int64_t, 8> pairs{};
  ASSERT_GE(cleat_kernel_parameters(module, cleat_module_kernel(module, "k", -1), pairs.data()), 0);
  const bool tells = version >= 12040;
  EXPECT_THAT(pairs, testing::ElementsAre(0, 1, 8, 8, tells ? 64 : -1, 64, tells ? 128 : -1, 1));
}

TEST_F(OldDriver, RefusesAKernelWhoseParametersNobodyCanTell) {
  const cleat::Module code =
      load_text(".version 8.0 .target sm_75 .entry k(.param .b8 a[0b100]) {}");
  if (version >= 12040) {
    stream.launch(code.kernel("k"), {}, std::array<char, 4>{});
  } else {
    EXPECT_ERROR(code.kernel("k"), cleat::Error, "Upgrade to driver 550");
  }
}

TEST_F(OldDriver, SaysWhichDriverAFeatureNeeds) {
  EXPECT_ERROR(cleat::Device(0).attribute(CU_DEVICE_ATTRIBUTE_HOST_MEMORY_POOLS_SUPPORTED),
               std::invalid_argument, "in this driver, which supports CUDA 12.");
  if (version >= 12060) {
    cleat::Context::open(0, {.multiprocessors = 8}).close();
  } else {
    EXPECT_ERROR(cleat::Context::open(0, {.multiprocessors = 8}), cleat::Error,
                 "its own multiprocessors needs 12.6. Upgrade to driver 560");
  }
}

}  // namespace
}  // namespace support
