#include <future>

#include "support.hpp"

namespace dropin {
namespace {

using testing::MatchesRegex;

/// Runs endings side by side. Each must be silent and give its own status.
void expect_clean(const std::vector<std::string>& endings,
                  const testing::Matcher<std::string>& output = "") {
  std::vector<std::future<Ended>> runs;
  runs.reserve(endings.size());
  // Threads that are still at work leave memory that a leak check would report.
  const std::string command =
      "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 timeout -s KILL 90" + word("dropin_endings");
  for (const std::string& ending : endings) {
    runs.push_back(std::async(std::launch::async, shell, command + ending));
  }
  for (size_t i = 0; i < runs.size(); ++i) {
    const Ended ended = runs[i].get();
    EXPECT_EQ(ended.status, 7) << endings[i];
    EXPECT_THAT(ended.output, output) << endings[i];
  }
}

TEST(Exit, ASingletonReleasesWhetherItWasMadeBeforeOrAfterCudaStarted) {
  expect_clean({"early-singleton", "late-singleton", "first-call-at-exit"});
}

TEST(Exit, BusyThreadsNeverCrashIt) {
  for (int round = 0; round < 5; ++round) expect_clean(std::vector<std::string>(4, "busy-threads"));
}

TEST(Exit, AThreadThatWaitsForASpinningKernelNeitherHoldsItUpNorCrashesIt) {
  expect_clean({"no-waiter", "staged-copy-waiter"});
  // These wait inside the driver, and the simulator says so.
  expect_clean({"stream-waiter", "event-waiter", "device-waiter", "copy-waiter", "free-waiter",
                "launch-waiter"},
               MatchesRegex("(cleat-sim: [^\n]* still inside the driver at exit[^\n]*\n)?"));
}

TEST(Exit, AForkedChildLeavesTheParentsMemoryAlone) { expect_clean({"forked-child"}); }

TEST(Summary, ItListsWhatTheProgramLeft) {
  EXPECT_EQ(shell("CLEAT_LOG=summary" + word("dropin_endings") + "leak").output,
            "cleat: served 6 calls; left allocated: 1 device block (400 bytes), "
            "1 pinned block (300 bytes), 1 stream, 1 event\n");
}

TEST(Summary, WhatAStaticDestructorReleasesIsNotLeft) {
  EXPECT_THAT(shell("CLEAT_LOG=summary" + word("dropin_endings") + "early-singleton").output,
              MatchesRegex("cleat: served [0-9]+ calls; left allocated: nothing\n"));
}

std::string list_exports(const std::string& library) {
  return "nm -D --defined-only --format=just-symbols" + library + "| grep @@ | sort";
}

TEST(Exports, TheyAreAllUnderNvidiasVersion) {
  for (const auto& [count, soname] :
       {std::pair{"436 ", "libcudart.so.12"}, {"455 ", "libcudart.so.13"}}) {
    const std::string exports = list_exports(word(std::string("../lib/cudart/") + soname));
    EXPECT_EQ(shell(exports + "| cut -d@ -f3 | uniq -c | xargs").output,
              std::string(count) + soname + "\n");
  }
}

TEST(Exports, NoneOfNvidiasIsMissing) {
  if (!std::filesystem::exists(CLEAT_NVIDIA_CUDART)) GTEST_SKIP() << "The toolkit is not here.";
  const std::string ours = "\n" + shell(list_exports(word(kDropIn))).output;
  std::istringstream theirs(shell(list_exports(" '" CLEAT_NVIDIA_CUDART "' ")).output);
  int count = 0;
  for (std::string name; theirs >> name; ++count) {
    EXPECT_NE(ours.find("\n" + name + "\n"), std::string::npos) << name;
  }
  EXPECT_GE(count, kIsCuda12 ? 435 : 422);
}

#if CUDART_VERSION >= 13000
TEST(Exports, EveryNewerFunctionThatTakesAStreamHasItsPerThreadForm) {
  for (const char* name : {"cudaLaunchHostFunc_v2_ptsz", "cudaMemcpyWithAttributesAsync_ptsz",
                           "cudaMemcpy3DWithAttributesAsync_ptsz", "cudaStreamGetDevResource_ptsz",
                           "cudaStreamBeginRecaptureToGraph_ptsz"}) {
    EXPECT_NE(dlvsym(RTLD_DEFAULT, name, "libcudart.so.13"), nullptr) << name;
  }
}
#endif

}  // namespace
}  // namespace dropin
