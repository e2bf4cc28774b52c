#include "instructions.hpp"

#include <gtest/gtest.h>

#include "../host_device.hpp"
#include "sim/ptx/interpreter.hpp"
#include "sim/ptx/parser.hpp"

namespace cleat::varied {
namespace {

std::vector<Words> results_on(const Device& device, const Trials& trials) {
  std::vector<Job> jobs;
  jobs.reserve(trials.each.size());
  for (const Trial& trial : trials.each) {
    jobs.push_back({trial.kernel, Trial::kShape, &trial.input, Trial::kThreads});
  }
  CUmodule module = device.load(trials.ptx);
  std::vector<Words> results = device.run(module, jobs);
  device.unload(module);
  return results;
}

std::vector<Words> results_without_avx2(const Trials& trials) {
  using namespace sim::ptx;
  HostDevice device(std::make_shared<Interpreter>(parse(trials.ptx, CUDA_VERSION, false)));
  auto* in = device.allocate<u64>(4 * Trial::kThreads);
  auto* out = device.allocate<u64>(Trial::kThreads);
  std::vector<Words> results;
  results.reserve(trials.each.size());
  for (const Trial& trial : trials.each) {
    std::ranges::copy(trial.input, in);
    std::fill_n(out, Trial::kThreads, 0);
    device.run(trial.kernel, {Trial::kShape.grid, Trial::kShape.block}, in, out);
    results.emplace_back(out, out + Trial::kThreads);
  }
  return results;
}

void expect_same(const Family& family, const Trials& trials, const std::vector<Words>& expected,
                 const std::vector<Words>& actual) {
  std::string report;
  for (std::size_t at = 0; at < trials.each.size(); ++at) {
    report += differences(family, trials.each[at], expected[at], actual[at]);
  }
  EXPECT_TRUE(report.empty()) << report;
}

void expect_digest(const Family& family, const Trials& trials, const std::vector<Words>& results,
                   const Device& device) {
  if (family.relative_error != 0) return;
  std::uint64_t digest = 0;
  for (std::size_t at = 0; at < results.size(); ++at) {
    digest = add_to_digest(digest, trials.each[at], results[at]);
  }
  EXPECT_TRUE(digest == family.digest)
      << family.name << " has the digest 0x" << std::hex << digest << " on " << device.name();
}

class Instructions : public testing::TestWithParam<const Family*> {
 protected:
  const Family& family_ = *GetParam();
};

TEST_P(Instructions, GiveTheRecordedResultsWithAndWithoutAvx2) {
  const Trials trials = trials_of(family_);
  const std::vector<Words> results = results_on(Device::simulator(), trials);
  expect_digest(family_, trials, results, Device::simulator());
  expect_same(family_, trials, results_without_avx2(trials), results);
}

TEST_P(Instructions, GiveTheSameResultsOnTheGpu) {
  const Device* gpu = Device::gpu();
  if (gpu == nullptr) GTEST_SKIP() << "it needs a GPU";
  if (gpu->compute_capability() < 90) GTEST_SKIP() << "it needs compute capability 9.0";
  const Trials trials = trials_of(family_);
  const std::vector<Words> results = results_on(*gpu, trials);
  expect_digest(family_, trials, results, *gpu);
  expect_same(family_, trials, results, results_on(Device::simulator(), trials));
}

std::vector<const Family*> every_family() {
  std::vector<const Family*> all;
  for (const Family& family : families()) all.push_back(&family);
  return all;
}

INSTANTIATE_TEST_SUITE_P(Each, Instructions, testing::ValuesIn(every_family()),
                         [](const auto& test) { return test.param->name; });

}  // namespace
}  // namespace cleat::varied
