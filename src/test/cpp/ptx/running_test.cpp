#include <cfenv>
#include <future>
#include <thread>

#include "snippets.hpp"

namespace cleat::sim::ptx {
namespace {

using testing::Each;
using testing::ElementsAre;

void expect_fault(int status, const std::string& text, std::initializer_list<std::string> phrases,
                  unsigned threads = 1) {
  expect_failure(status, phrases, [&] { words_from(text, threads); });
}

/// Each block counts itself in word 1, and then runs `pause` until word 0 is set.
std::string waiting_kernel(const std::string& pause) {
  return kernel("setp.eq.u32 %p0, %me, 0; @%p0 red.add.u32 [%out+4], 1; again: " + pause +
                "ld.volatile.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra again;");
}

void await_count(unsigned& word, unsigned count) {
  while (std::atomic_ref(word) < count) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

TEST(Faults, NameTheKernelBlockThreadAndLine) {
  HostDevice device(
      program_of(kernel("mov.u32 %r0, %ctaid.y; mov.u32 %r1, %tid.y; mul.lo.u32 %r0, %r0, %r1;\n"
                        "mad.wide.u32 %d0, %r0, 4, %cell; st.global.u32 [%d0], 1;",
                        "overrun")));
  auto* out = device.allocate<unsigned>(10);
  expect_failure(CUDA_ERROR_ILLEGAL_ADDRESS,
                 {"kernel overrun, block (0,2,0), thread (4,3,0), PTX line 4", "write of 4 bytes",
                  "in no allocation"},
                 [&] { device.run("overrun", {{1, 3, 1}, {5, 4, 1}}, out); });
}

TEST(Faults, CatchAnIllegalAddressInEverySpace) {
  for (const auto& [body, where] :
       {std::pair{"ld.global.u32 %r0, [0];", "read of 4 bytes at 0x0"},
        {"ld.u32 %r0, [%out+-4];", "in no allocation"},
        {"ld.u32 %r0, [%out]; ld.v2.u32 {%r0, %r1}, [%out];", "read of 8 bytes"},
        {"atom.add.u32 %r0, [%out+4], 1;", "in no allocation"},
        {".shared .b32 s[2]; st.shared.u32 [s+8], 1;", "8 bytes of the block's shared memory"},
        {".shared .b32 s; cvta.shared.u64 %d0, s; ld.u32 %r0, [%d0+4];", "shared memory"},
        {".local .b32 l[3]; ld.local.u32 %r0, [l+12];", "12 bytes of the thread's local memory"},
        {"ld.param.u32 %r0, [out+8];", "8 bytes of the kernel's parameters"},
        {"cvta.param.u64 %d0, out; st.u32 [%d0], 1;", "in the kernel's parameters"}}) {
    expect_fault(CUDA_ERROR_ILLEGAL_ADDRESS, kernel(body), {where, "line 3"});
  }
}

TEST(Faults, CatchAMisalignedAddress) {
  for (const char* body :
       {"ld.u32 %r0, [%out]; ld.u32 %r0, [%out+2];", "st.v2.u32 [%out+4], {1, 2};",
        "red.add.u32 [%out+1], 1;", ".shared .b32 s[2]; ld.shared.u16 %r0, [s+1];"}) {
    expect_fault(CUDA_ERROR_MISALIGNED_ADDRESS, kernel(body), {"misaligned", "line 3"}, 8);
  }
}

TEST(Faults, NameTheThreadThatTraps) {
  expect_fault(CUDA_ERROR_LAUNCH_FAILED, kernel("setp.eq.u32 %p0, %me, 37; @%p0 trap;"),
               {"thread (37,0,0)", "trap"}, 64);
}

TEST(Faults, EndRunawayRecursion) {
  expect_fault(CUDA_ERROR_ILLEGAL_ADDRESS, ".func f() { call f; }" + kernel("call f;"),
               {"stack overflow"});
}

TEST(Faults, CatchJumpsToNowhere) {
  expect_fault(CUDA_ERROR_INVALID_PC, kernel("t: .callprototype _ (); call %out, t;"), {"pointer"});
  expect_fault(CUDA_ERROR_INVALID_PC, kernel("t: .branchtargets a; brx.idx %me, t; a:"),
               {"thread (1,0,0)"}, 2);
}

TEST(Faults, ReportADeadlockInsteadOfHanging) {
  expect_fault(CUDA_ERROR_LAUNCH_FAILED, kernel("bar.sync 1, 96;"), {"deadlock", "line 3"}, 64);
  expect_fault(CUDA_ERROR_LAUNCH_FAILED,
               kernel("setp.eq.u32 %p0, %me, 0; @%p0 bar.warp.sync -1; bar.sync 0;"), {"deadlock"},
               32);
}

TEST(Faults, StopTheOtherBlocks) {
  HostDevice device(
      program_of(kernel("mov.u32 %r0, %ctaid.x; setp.eq.u32 %p0, %r0, 9; @%p0 trap; ever: "
                        "nanosleep.u32 9; bra ever;")));
  expect_failure(CUDA_ERROR_LAUNCH_FAILED, {"block (9,0,0)"},
                 [&] { device.run("k", {{50, 1, 1}}, nullptr); });
}

TEST(Builtins, AFailedAssertionQuotesItsSource) {
  expect_fault(CUDA_ERROR_ASSERT,
               R"(
    .extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);
    .global .b8 test[4] = {120, 62, 48}; .global .b8 file[5] = {97, 46, 99, 117};)" +
                   kernel(R"(
    .param .b64 a, b, d; .param .b32 c; st.param.b32 [c], 12;
    mov.u64 %d0, test; st.param.b64 [a], %d0; mov.u64 %d0, file; st.param.b64 [b], %d0;
    call __assertfail, (a, b, c, d, d);)"),
               {"assertion `x>0` failed at a.cu:12", "thread (0,0,0)"});
}

TEST(Builtins, PrintfFormatsEachKindOfValue) {
  HostDevice device(
      program_of(".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 v);" + kernel(R"(
      .param .b64 f, v; .param .b32 r; add.u64 %d0, %out, 64; st.param.b64 [f], %d0;
      st.param.b64 [v], %out; call (r), vprintf, (f, v);)")));
  struct Call {
    int small;
    double real;
    const char* text;
    long long large;
    int width, letter;
    alignas(64) char format[64];
  };
  auto* call = device.allocate<Call>(1);
  *call = {-7, 2.5, call->format + 1, 1LL << 40, 3, 'z', "%04d %.2f %.3s %#llx %*c 9%% %n"};
  testing::internal::CaptureStdout();
  device.run("k", {}, call);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "-007 2.50 04d 0x10000000000   z 9% %n");
}

TEST(Lanes, FollowABranchTable) {
  EXPECT_THAT(words_from(kernel(R"(
      t: .branchtargets a, b, c, a; mov.u32 %r0, 0; brx.idx %me, t;
      a: add.u32 %r0, %r0, 1; b: add.u32 %r0, %r0, 10; c: st.u32 [%cell], %r0;)"),
                         4),
              ElementsAre(11, 10, 0, 11));
}

TEST(Lanes, ReconvergeAfterALoopWhoseBlocksLieBehindItsExit) {
  EXPECT_THAT(words_from(kernel(R"(
      mov.u32 %r0, %me;
      head: setp.ne.u32 %p0, %r0, 0; @%p0 bra body;
      activemask.b32 %r1; st.u32 [%cell], %r1; ret;
      latch: sub.u32 %r0, %r0, 1; bra head;
      body: setp.gt.u32 %p0, %r0, 9; @%p0 bra latch; sub.u32 %r0, %r0, 0; bra latch;)"),
                         32),
              Each(0xffffffff));
}

TEST(Lanes, ReconvergeAfterReturningAtDifferentTimes) {
  EXPECT_THAT(words_from(R"(
      .func f() { .reg .pred %p; .reg .b32 %r; mov.u32 %r, %laneid; setp.lt.u32 %p, %r, 5; @%p ret;
                  setp.eq.u32 %p, %r, 6; @%p exit; })" +
                             kernel("call f; activemask.b32 %r1; st.u32 [%out], %r1;"),
                         8)[0],
              0xbfU);
}

TEST(Lanes, MayWaitForLanesOfTheirOwnWarp) {
  for (const std::string poll :
       {"ld.volatile.u32 %r0, [%cell+4];", "ld.acquire.gpu.u32 %r0, [%cell+4];",
        "atom.add.u32 %r0, [%cell+4], 0;", "membar.gl; ld.u32 %r0, [%cell+4];"}) {
    EXPECT_THAT(
        words_from(
            kernel("setp.eq.u32 %p0, %me, 31; @%p0 bra last; wait:" + poll +
                   "setp.eq.u32 %p0, %r0, 0; @%p0 bra wait; last: st.volatile.u32 [%cell], 1;"),
            32),
        Each(1));
  }
}

TEST(Lanes, KeepTheirGuardWhileAnInstructionOverwritesIt) {
  EXPECT_THAT(words_from(kernel(R"(
      setp.eq.u32 %p0, %me, 0; mov.pred %p1, 0; @%p0 setp.ne.u32 %p0|%p1, %me, 0;
      selp.u32 %r0, 1, 2, %p1; st.u32 [%cell], %r0;)"),
                         2),
              ElementsAre(1, 2));
}

TEST(Launches, RunEachBlockOfALargeGridOnce) {
  HostDevice device(program_of(
      kernel("mov.u32 %r0, %ctaid.x; mad.wide.u32 %d0, %r0, 4, %out; red.add.u32 [%d0], 1;")));
  constexpr unsigned kBlocks = 20000;
  auto* out = device.allocate<unsigned>(kBlocks);
  device.run("k", {{kBlocks, 1, 1}, {33, 1, 1}}, out);
  EXPECT_EQ(std::count(out, out + kBlocks, 33), kBlocks);
}

TEST(Launches, SeeAFlagThatTheHostSetsWhileAllTheirBlocksWait) {
  for (const char* pause : {"", "nanosleep.u32 1000;", "bar.sync 0;"}) {
    HostDevice device(program_of(waiting_kernel(pause)));
    auto* words = device.allocate<unsigned>(2);
    auto launch =
        std::async(std::launch::async, [&] { device.run("k", {{40, 1, 1}, {33, 1, 1}}, words); });
    await_count(words[1], 40);
    EXPECT_EQ(launch.wait_for(std::chrono::seconds(0)), std::future_status::timeout) << pause;
    std::atomic_ref(words[0]).store(1);
    launch.get();
  }
}

TEST(Launches, ReturnWhenCancelled) {
  for (const char* pause :
       {"", "nanosleep.u32 1000000000;", "ever: bra ever;", "ever: bar.sync 0; bra ever;"}) {
    HostDevice device(program_of(waiting_kernel(pause)));
    auto* words = device.allocate<unsigned>(2);
    auto launch = std::async(std::launch::async,
                             [&] { device.run("k", {{1 << 30, 1, 1}, {64, 1, 1}}, words); });
    await_count(words[1], 1);
    device.cancelled = true;
    EXPECT_EQ(launch.wait_for(std::chrono::seconds(60)), std::future_status::ready) << pause;
  }
}

TEST(Launches, NeitherUseNorChangeTheCallersRoundingMode) {
  const auto program =
      program_of(kernel("add.f32 %r0, 0f3F800000, 0f30000000; st.u32 [%out], %r0;"));
  HostDevice device(program);
  auto* out = device.allocate<float>(1);
  std::fesetround(FE_UPWARD);
  device.run("k", {}, out);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(*out, 1.0F);
}

}  // namespace
}  // namespace cleat::sim::ptx
