// The contract of every source of memory.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cleat/simulator.h"
#include "memory/shared_states.hpp"
#include "memory/source.hpp"
#include "os/machine.hpp"
#include "start_driver.hpp"

namespace cleat::memory {
namespace {

using driver::cu;

struct SourceCase {
  MemoryKind kind;
  bool pooled;
  const char* name;
};

/// The simulator's count of something, or 0 on a GPU.
std::int64_t simulator_count(const char* name) {
  const auto get = reinterpret_cast<decltype(&cleat_sim_get)>(driver::find("cleat_sim_get"));
  return get != nullptr ? get(name) : 0;
}

/// One for all tests, since an earlier one would end in the background and upset the counts.
SharedContextState& shared() {
  start_driver();
  static const auto* const state = new SharedStateRef(open_shared_state(0, false));
  return **state;
}

TEST(Clearing, APauseForBlockingFreesRefusesNoRequestThatMayNotWait) {
  shared().context().set_paused(true);
  EXPECT_TRUE(shared().clearing().room_now().owns_lock());
  shared().context().set_paused(false);
}

class Sources : public testing::TestWithParam<SourceCase> {
 protected:
  static constexpr std::size_t kBytes = 1000;

  void SetUp() override {
    source = GetParam().pooled ? make_pool_source(GetParam().kind, context)
                               : make_plain_source(GetParam().kind, context, blocking_frees);
    if (!source) GTEST_SKIP() << "The driver has no such pools.";
  }

  void TearDown() override {
    const lifetime::ReleaseScope scope(context, idle);
    blocking_frees.free_memory(scope);
    if (source) source->destroy();
    EXPECT_EQ(simulator_count("objects"), objects_before);
    EXPECT_EQ(simulator_count("violations"), 0);
  }

  CUdeviceptr allocate() { return source->allocate_now(idle, kBytes, kNoOwner).address; }

  void free(CUdeviceptr address, std::size_t bytes = kBytes) {
    lifetime::ReleaseScope scope(context, idle);
    source->free(address, bytes, scope);
    scope.flush();
  }

  std::vector<unsigned char> read(CUdeviceptr address) const {
    std::vector<unsigned char> bytes(kBytes);
    EXPECT_EQ(cu.cuStreamSynchronize(idle), CUDA_SUCCESS);
    EXPECT_EQ(cu.cuMemcpy(reinterpret_cast<CUdeviceptr>(bytes.data()), address, kBytes),
              CUDA_SUCCESS);
    return bytes;
  }

  lifetime::DriverContext& context = shared().context();
  CUstream idle = shared().service();
  const lifetime::DriverCallScope entered{context};
  const std::int64_t objects_before = simulator_count("objects");
  lifetime::BlockingFrees blocking_frees;
  std::unique_ptr<MemorySource> source;
};

TEST_P(Sources, BothWaysOfAllocatingGiveAlignedMemoryOfItsOwn) {
  const CUdeviceptr now = allocate();
  const CUdeviceptr ordered = source->allocate_on(idle, kBytes, kNoOwner).address;
  EXPECT_EQ(now % 256 + ordered % 256, 0);
  ASSERT_EQ(cu.cuMemsetD8Async(now, 1, kBytes, idle), CUDA_SUCCESS);
  ASSERT_EQ(cu.cuMemsetD8Async(ordered, 2, kBytes, idle), CUDA_SUCCESS);
  EXPECT_THAT(read(now), testing::Each(1));
  EXPECT_THAT(read(ordered), testing::Each(2));
  free(now);
  free(ordered);
}

TEST_P(Sources, TheHostCanTouchWhatTheTraitsSayItCan) {
  const MemorySource::Traits& traits = source->traits();
  EXPECT_EQ(traits.host_accessible, lifetime::is_host_accessible(traits.handle_kind));
  const CUdeviceptr address = allocate();
  unsigned type = 0;
  CUpointer_attribute name = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void* place = &type;
  ASSERT_EQ(cu.cuPointerGetAttributes(1, &name, &place, address), CUDA_SUCCESS);
  EXPECT_EQ(type == CU_MEMORYTYPE_HOST, lifetime::is_in_host_memory(traits.handle_kind));
  if (traits.host_accessible) {
    std::fill_n(reinterpret_cast<unsigned char*>(address), kBytes, 7);
    EXPECT_THAT(read(address), testing::Each(7));
  }
  free(address);
}

TEST_P(Sources, WhatIsSaidToHoldNoOthersDataHoldsNone) {
  const lifetime::OwnerId first = new_owner();
  const lifetime::OwnerId second = new_owner();
  for (const lifetime::OwnerId owner : {first, first, second, first}) {
    const auto [address, may_hold_others_data] = source->allocate_now(idle, kBytes, owner);
    if (!may_hold_others_data) {
      EXPECT_THAT(read(address), testing::Each(testing::AnyOf(0, owner)));
    }
    ASSERT_EQ(cu.cuMemsetD8Async(address, owner, kBytes, idle), CUDA_SUCCESS);
    ASSERT_EQ(cu.cuStreamSynchronize(idle), CUDA_SUCCESS);
    source->note_free(address, kBytes, owner);
    free(address);
  }
}

TEST_P(Sources, AFreeThatWouldBlockIsLeftForLater) {
  free(allocate());
  const std::size_t held = GetParam().kind == MemoryKind::pinned ? os::page_size() : kBytes;
  EXPECT_EQ(blocking_frees.memory_bytes(), source->traits().stream_ordered ? 0 : held);
}

TEST_P(Sources, AFootprintIsTheSizeRoundedUpByLessThanAPage) {
  for (const std::size_t bytes : {1, 511, 512, 4097}) {
    EXPECT_GE(source->footprint(bytes), bytes);
    EXPECT_LT(source->footprint(bytes) - bytes, os::page_size());
    EXPECT_EQ(source->footprint(source->footprint(bytes)), source->footprint(bytes));
  }
}

TEST_P(Sources, NoRoomIsAZeroAndNoError) {
  const auto fail = reinterpret_cast<decltype(&cleat_sim_fail)>(driver::find("cleat_sim_fail"));
  if (fail == nullptr) GTEST_SKIP() << "A GPU's host would pin all of its memory first.";
  const char* plain = PerKind<const char*>{
      {"cuMemAlloc", "cuMemHostRegister", "cuMemAllocManaged"}}[GetParam().kind];
  ASSERT_EQ(
      fail(GetParam().pooled ? "cuMemAllocFromPoolAsync" : plain, 1, CUDA_ERROR_OUT_OF_MEMORY), 0);
  EXPECT_EQ(allocate(), 0);
  const CUdeviceptr next = allocate();
  ASSERT_NE(next, 0);
  free(next);
}

TEST_P(Sources, GrowthIsReportedOnceAndTrimmingUndoesIt) {
  for (int round = 0; round < 2; ++round) {
    const CUdeviceptr address = allocate();
    EXPECT_EQ(source->may_have_grown(), source->traits().stream_ordered);
    EXPECT_EQ(source->measure().has_value(), source->traits().stream_ordered);
    EXPECT_FALSE(source->may_have_grown() || source->measure());
    free(address);
    source->trim(0);
  }
}

INSTANTIATE_TEST_SUITE_P(Every, Sources,
                         testing::Values(SourceCase{MemoryKind::device, true, "DevicePools"},
                                         SourceCase{MemoryKind::pinned, true, "HostPool"},
                                         SourceCase{MemoryKind::device, false, "DeviceAllocations"},
                                         SourceCase{MemoryKind::pinned, false, "RegisteredPages"},
                                         SourceCase{MemoryKind::managed, false,
                                                    "ManagedAllocations"}),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace cleat::memory
