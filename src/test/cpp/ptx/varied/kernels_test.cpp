#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <random>

#include "../../../cuda/varied.hpp"
#include "../files.hpp"
#include "device.hpp"

namespace cleat::varied {
namespace {

constexpr unsigned kBlock = 128;
constexpr unsigned kCount = 6 * kBlock;
constexpr Shape kSixBlocks{{kCount / kBlock, 1, 1}, {kBlock, 1, 1}};

/// Runs each kernel on the simulator, and on the GPU if there is one. The parameter is the file.
class Kernels : public testing::TestWithParam<const char*> {
 protected:
  Kernels() {
    std::generate(in_.begin(), in_.end(), std::mt19937_64(7));
    const Word edges[] = {0,          1,          ~Word{0},   Word{1} << 63,
                          0x7fffffff, 0x80000000, 0xffffffff, 0x8000};
    for (std::size_t at = 0; at < 128; ++at) in_[at] = edges[at % 2 == 0 ? at / 2 % 8 : at / 16];
  }

  static std::vector<const Device*> devices() {
    std::vector<const Device*> all{&Device::simulator()};
    if (Device::gpu() != nullptr && Device::gpu()->compute_capability() >= 80)
      all.push_back(Device::gpu());
    return all;
  }

  Words run(const Device& device, const std::string& kernel, const Shape& shape, std::size_t words,
            const void* extra = nullptr) const {
    static std::map<std::string, CUmodule> modules;
    CUmodule& module = modules[device.name() + GetParam()];
    if (module == nullptr) module = device.load(test::read_beside_program(GetParam()));
    return device.run(module, {{kernel, shape, &in_, words, extra}}).front();
  }

  void expect_words(const std::string& kernel, const Shape& shape, std::size_t words,
                    const std::function<Word(unsigned)>& expected,
                    const void* extra = nullptr) const {
    for (const Device* device : devices()) {
      const Words out = run(*device, kernel, shape, words, extra);
      for (unsigned at = 0; at < words; ++at) {
        ASSERT_EQ(out[at], expected(at)) << kernel << ", word " << at << ", on " << device->name();
      }
    }
  }

  void expect_each(const std::string& kernel, const std::function<Word(unsigned)>& expected) const {
    expect_words(kernel, kSixBlocks, kCount, expected);
  }

  void expect_as_host(const std::string& name, Word (*function)(Word, Word)) const {
    expect_each("run_" + name, [&](unsigned at) { return function(in_[2 * at], in_[2 * at + 1]); });
  }

  Word count_in(unsigned first, unsigned count, const std::function<bool(Word)>& test) const {
    return std::count_if(&in_[first], &in_[first] + count, test);
  }

  Words in_ = Words(2 * kCount);
};

TEST_P(Kernels, ComputeWithIntegersOfEveryWidth) { expect_as_host("integers", integers); }
TEST_P(Kernels, LeaveLoopsLaneByLane) { expect_as_host("loops", loops); }
TEST_P(Kernels, FollowSwitches) { expect_as_host("switches", switches); }
TEST_P(Kernels, RecurseWithPointersIntoTheirCallers) { expect_as_host("recursion", recursion); }
TEST_P(Kernels, CallThroughPointersAndVirtually) {
  expect_as_host("indirect_calls", indirect_calls);
}
TEST_P(Kernels, PassAndReturnStructures) { expect_as_host("structures", structures); }
TEST_P(Kernels, IndexLocalArrays) { expect_as_host("local_arrays", local_arrays); }
TEST_P(Kernels, RoundFloatsAsTheHostDoes) { expect_as_host("exact_floats", exact_floats); }

TEST_P(Kernels, GetTheMathsLibraryRightToEightUnitsInTheLastPlace) {
  for (const Device* device : devices()) {
    const Words out = run(*device, "math_library", kSixBlocks, 2 * kCount);
    for (unsigned at = 0; at < kCount; ++at) {
      const auto wanted = math_function<double>(at % kMathFunctions, math_argument(in_[at]));
      SCOPED_TRACE(device->name() + ", thread " + std::to_string(at));
      ASSERT_NEAR(bits_as<double>(out[2 * at]), wanted, std::abs(wanted) * 0x1p-20);
      ASSERT_NEAR(bits_as<double>(out[2 * at + 1]), wanted, std::abs(wanted) * 0x1p-49);
    }
  }
}

TEST_P(Kernels, GetFastIntrinsicsRightToTwoMillionths) {
  for (const Device* device : devices()) {
    const Words out = run(*device, "fast_math", kSixBlocks, kCount);
    for (unsigned at = 0; at < kCount; ++at) {
      const double x = math_argument(in_[at]) / 16;
      const double wanted = std::array{sin(x), cos(x), exp(x), log(x), 1 / sqrt(x), 3 / x}[at % 6];
      ASSERT_NEAR(bits_as<double>(out[at]), wanted, 2e-6 * std::max(1.0, std::abs(wanted)))
          << device->name() << ", thread " << at;
    }
  }
}

TEST_P(Kernels, ComputeWithHalves) {
  expect_each("halves", [&](unsigned at) {
    const Word x = in_[at] % 32;
    const Word y = in_[at] % 7;
    return (x * x + y) * 1000 + std::max<Word>(y * y + x, 9);
  });
}

TEST_P(Kernels, NumberThreadsInThreeDimensionsWithAPartialWarp) {
  expect_words("coordinates", {{2, 3, 4}, {5, 3, 3}}, 24 * 45,
               [&](unsigned at) { return in_[at] + at % 45 / 32 * 32 + 4; });
}

TEST_P(Kernels, TakeAStructureByValue) {
  const Record record{-3, 0.1, {9, -8, 7, -6, 5}, true};
  expect_words(
      "by_value", kSixBlocks, kCount,
      [&](unsigned at) { return digest_of(record) + record.counts[in_[at] % 5]; }, &record);
}

TEST_P(Kernels, SeeTheInitialValuesOfVariables) {
  expect_each("variables", [&](unsigned at) {
    const Word a = in_[at];
    return std::array{2, 3, 5, 7, 11, 13}[a % 6] + 100 * (a % 8 < 5 ? a % 8 * (a % 8) : 0) +
           (a % 2 == 0 ? 90000 : 110000) - Word{10} * 'x';
  });
}

TEST_P(Kernels, ReachEverySpaceThroughGenericPointers) {
  expect_each("generic_pointers", [&](unsigned at) { return in_[at] + (1U << at % 3) + 1000; });
}

TEST_P(Kernels, LoadAndStoreVectors) {
  expect_words("vectors", kSixBlocks, 2 * kCount, [&](unsigned at) {
    if (at % 2 == 0) return in_[at + 1];
    const Word first = in_[at - 1];
    return static_cast<std::uint32_t>(first + static_cast<std::int8_t>(first >> 8)) |
           ((first >> 32) + (in_[at] >> 48)) << 32;
  });
}

TEST_P(Kernels, ScanInDynamicSharedMemory) {
  expect_words("block_scan", {{3, 1, 1}, {500, 1, 1}, 4000}, 1500, [&](unsigned at) {
    return std::accumulate(&in_[at - at % 500], &in_[at] + 1, Word{5});
  });
}

TEST_P(Kernels, VoteAtBarriersWithoutTheWarpsThatExited) {
  expect_each("barrier_votes", [&](unsigned at) -> Word {
    if (at % kBlock >= 96) return 0;
    const unsigned first = at - at % kBlock;
    return count_in(first, 96, [](Word a) { return a % 2 != 0; }) * 4 +
           (count_in(first, 96, [](Word a) { return a % 97 == 0; }) == 0 ? 2 : 0) +
           (count_in(first, 96, [](Word a) { return a % 97 == 1; }) != 0 ? 1 : 0);
  });
}

TEST_P(Kernels, HandOverAtNamedBarriers) {
  expect_words("producer_and_consumer", {{3, 1, 1}, {64, 1, 1}}, 192, [&](unsigned at) {
    Word hash = 0;
    for (unsigned round = 0; round < 8 && at % 64 >= 32; ++round)
      hash = mixed(hash, in_[at - 32] + round);
    return hash;
  });
}

TEST_P(Kernels, ExchangeValuesBetweenDivergentLanes) {
  expect_each("divergent_warps", [&](unsigned at) {
    const unsigned first = at - at % 32;
    const Word neighbour = static_cast<std::uint32_t>(in_[at ^ 1]);
    if (in_[at] % 2 == 0) {
      return count_in(first, 32, [&](Word a) { return a % 8 == in_[at] % 8; }) ^ neighbour;
    }
    std::uint32_t sum = 0;
    for (unsigned lane = first; lane < first + 32; ++lane) sum += in_[lane] % 2 * in_[lane];
    return sum + neighbour;
  });
}

TEST_P(Kernels, CountWithAtomics) {
  expect_words("histogram", kSixBlocks, 18, [&](unsigned at) {
    if (at == 16) return *std::max_element(in_.data(), &in_[kCount]);
    if (at == 17) return bits_as<Word>(kCount * 0.5);
    return count_in(0, kCount, [&](Word a) { return a % 16 == at; });
  });
}

TEST_P(Kernels, TakeTurnsAtASpinLock) {
  expect_words("spin_lock", {{2, 1, 1}, {48, 1, 1}}, 2, [&](unsigned at) {
    return at == 0 ? std::accumulate(in_.data(), &in_[96], Word{0}) : 0;
  });
}

TEST_P(Kernels, WaitForLaterBlocks) {
  expect_words("chain_of_blocks", {{16, 1, 1}, {64, 1, 1}}, 16, [&](unsigned at) {
    Word hash = 0;
    for (unsigned block = 16; block-- > at;) hash = mixed(hash, in_[block]) | 1;
    return hash;
  });
}

TEST_P(Kernels, SeeTimePassWhileTheySleep) {
  expect_each("timers", [](unsigned) { return 2; });
}

INSTANTIATE_TEST_SUITE_P(Built, Kernels, testing::Values("varied.fatbin", "varied_debug.ptx"),
                         [](const auto& test) {
                           return test.index == 0 ? "Optimised" : "ForDebugging";
                         });

TEST(BadPtx, GetsTheSameStatusFromBothDrivers) {
  const std::string head = ".version 8.0\n.target sm_75\n.address_size 64\n";
  const std::string open = head + ".visible .entry k() {\n.reg .b32 %r<2>;\n";
  const std::pair<std::string, CUresult> cases[] = {
      {open + "ret; }\n", CUDA_SUCCESS},
      {open + "ret;\n", CUDA_ERROR_INVALID_PTX},
      {open + "frobnicate.u32 %r0; }\n", CUDA_ERROR_INVALID_PTX},
      {open + "mov.u32 %r2, 1; }\n", CUDA_ERROR_INVALID_PTX},
      {open + "add.u32 %r0, 1; }\n", CUDA_ERROR_INVALID_PTX},
      {open + "bra nowhere; }\n", CUDA_ERROR_INVALID_PTX},
      {open + ".shared .b8 s[300000]; st.volatile.shared.u8 [s], 1; }\n", CUDA_ERROR_INVALID_PTX},
      {open + "// \xc3\xa9\n}\n", CUDA_ERROR_INVALID_PTX},
      {".version 8.0\n.target sm_75\n.entry k() { ret; }\n", CUDA_SUCCESS},
      {head + ".extern .func f();\n.visible .entry k() { call f; }\n", CUDA_ERROR_INVALID_PTX},
      {".version 99.0\n.target sm_75\n.address_size 64\n", CUDA_ERROR_UNSUPPORTED_PTX_VERSION},
      {"this is not PTX\n", CUDA_ERROR_INVALID_IMAGE},
      {"", CUDA_ERROR_INVALID_IMAGE},
  };
  for (const Device* device : {&Device::simulator(), Device::gpu()}) {
    if (device == nullptr) continue;
    for (const auto& [text, status] : cases) {
      EXPECT_EQ(device->try_load(text), status) << device->name() << ":\n" << text;
    }
  }
}

}  // namespace
}  // namespace cleat::varied
