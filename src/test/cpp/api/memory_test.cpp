#include <deque>
#include <numeric>
#include <random>

#include "fixture.hpp"
#include "memory/pageable_copy.hpp"

namespace support {
namespace {

using testing::Each;
using Memory = GpuTest;

TEST_F(Memory, StatisticsCountTheBytesAskedForWithAnExactPeak) {
  stream.allocate(1000);
  stream.allocate(3000);
  EXPECT_EQ(gpu.memory_stats().device_peak_bytes, 3000);
  const auto small = stream.allocate(999);
  const auto large = stream.allocate(3000);
  EXPECT_EQ(gpu.memory_stats().device_peak_bytes, 3999);
  large.close();
  EXPECT_EQ(gpu.memory_stats().device_live_bytes, 999);
  EXPECT_EQ(gpu.memory_stats().device_cached_bytes, 3000);
  gpu.trim();
  EXPECT_EQ(gpu.memory_stats().device_cached_bytes, 0);
}

TEST_F(Memory, ALimitGivesUpCachedBlocksAndThenReportsItsFigures) {
  const auto own = cleat::Context::open(0, {.name = "small", .device_memory_limit = 4000});
  for (const int size : {3000, 2000, 4000, 100}) own.stream().allocate(size);
  const auto kept = own.allocate(3500);
  EXPECT_ERROR(own.allocate(501), cleat::OutOfMemory,
               "\"small\" on device 0 cannot allocate 501 bytes");
  EXPECT_ERROR(own.allocate(501), cleat::OutOfMemory, "Limit: 4000 bytes (3.9 KiB); live: 3500");
  EXPECT_EQ(own.allocate(500).size(), 500);
}

/// Buffers of 40 MiB are too large for the cache, so each is freed in its stream's order.
TEST_F(Memory, ALimitCountsClosedMemoryUntilItsStreamHasFreedIt) {
  const auto own = cleat::Context::open(0, {.device_memory_limit = 100 * kMiB});
  const auto other = own.new_stream();
  const Stall held = stall(own.stream());
  for (int i = 0; i < 2; ++i) own.stream().fill_ints(own.allocate(40 * kMiB), 1);
  ASSERT_TRUE(releases_are_collected());
  EXPECT_EQ(own.memory_stats().device_cached_bytes, 80 * kMiB);
  EXPECT_FALSE(own.try_allocate(40 * kMiB));
  EXPECT_FALSE(other.try_allocate(40 * kMiB));
  EXPECT_TRUE(other.try_allocate(20 * kMiB));
  EXPECT_TRUE(held.end());
  own.stream().synchronize();
  const Stall later = stall(own.stream());
  EXPECT_EQ(own.allocate(100 * kMiB).size(), 100 * kMiB);
  EXPECT_TRUE(later.end());
}

TEST_F(Memory, AStreamReusesWhatItHasFreedWithinTheLimitAndWithoutWaiting) {
  const auto own = cleat::Context::open(0, {.device_memory_limit = 100 * kMiB});
  const auto kept = own.allocate(10 * kMiB);
  const Stall held = stall(own.stream());
  for (const std::size_t size : {60 * kMiB, 90 * kMiB - 1, 40 * kMiB + 1, 90 * kMiB}) {
    own.stream().fill_bytes(own.stream().allocate(size), 1);
    ASSERT_TRUE(releases_are_collected());
    EXPECT_FALSE(own.stream().try_allocate(91 * kMiB));
    EXPECT_FALSE(own.try_allocate(40 * kMiB)) << size;
  }
  EXPECT_TRUE(held.end());
  own.stream().synchronize();
  EXPECT_TRUE(eventually([&] { return own.memory_stats().device_cached_bytes == 0; }));
  const auto rest = own.allocate(90 * kMiB);
  EXPECT_FALSE(own.stream().try_allocate(1));
}

TEST_F(Memory, TheCacheStaysBounded) {
  std::vector<cleat::DeviceBuffer> buffers;
  buffers.reserve(100);
  for (std::size_t i = 0; i < 100; ++i) buffers.push_back(stream.allocate(kMiB + i * 20'000));
  buffers.clear();
  EXPECT_TRUE(eventually([&] { return gpu.memory_stats().device_cached_bytes <= 32 * kMiB; }));
}

TEST_F(Memory, TheCacheGrowsAndShrinksWithWhatIsLive) {
  const auto cached = [&] { return gpu.memory_stats().device_cached_bytes; };
  const auto large = stream.allocate(256 * kMiB);
  std::vector<cleat::DeviceBuffer> buffers;
  buffers.reserve(6);
  for (int i = 0; i < 6; ++i) buffers.push_back(stream.allocate(10 * kMiB));
  buffers.clear();
  EXPECT_TRUE(releases_are_collected());
  EXPECT_EQ(cached(), 60 * kMiB);
  large.close();
  EXPECT_TRUE(eventually([&] { return cached() <= 32 * kMiB; }));
}

TEST_F(Memory, VeryManySmallBuffersShareAllocationsAndKeepTheirData) {
  constexpr int kCount = 12'000;
  const auto objects = [] { return simulated() ? sim("objects") : 0; };
  const std::int64_t objects_before = objects();
  std::minstd_rand random(1);
  std::vector<std::pair<cleat::DeviceBuffer, int>> filled;
  const auto fill_up = [&] {
    while (filled.size() < kCount) {
      filled.emplace_back(stream.allocate(4 + random() % 1024 * 4), static_cast<int>(random()));
      stream.fill_ints(filled.back().first, filled.back().second);
    }
  };
  fill_up();
  EXPECT_LT(objects() - objects_before, kCount / 2);
  std::erase_if(filled, [&](const auto&) { return random() % 2 == 0; });
  gpu.trim();
  fill_up();
  for (const auto& [buffer, value] : filled) ASSERT_THAT(download(stream, buffer), Each(value));
  filled.clear();
  gpu.trim();
  EXPECT_LE(objects(), objects_before + 2);
}

TEST_F(Memory, APieceOfASharedAllocationIsNotReusedWhileAStalledStreamNeedsIt) {
  std::vector<cleat::DeviceBuffer> crowd;
  const auto other = gpu.new_stream();
  const auto copy = gpu.allocate(256);
  while (crowd.size() < 5000) crowd.push_back(gpu.allocate(256));
  stream.fill_ints(crowd.back(), 1);
  stream.synchronize();
  const Stall held = stall(other);
  other.copy(crowd.back(), copy);
  // Enough closes to push it out of the cache.
  while (crowd.size() > 4900) crowd.pop_back();
  EXPECT_TRUE(releases_are_collected());
  while (crowd.size() < 5100) stream.fill_ints(crowd.emplace_back(gpu.allocate(256)), 2);
  stream.synchronize();
  EXPECT_TRUE(held.end());
  EXPECT_THAT(download(other, copy), Each(1));
}

TEST_F(Memory, ARunOfAllocationsRecordsNoEventForEach) {
  if (!simulated()) GTEST_SKIP() << "It counts driver calls.";
  std::vector<cleat::DeviceBuffer> buffers;
  buffers.reserve(21);
  buffers.push_back(stream.allocate(1));
  const std::int64_t events = sim("calls:cuEventRecord");
  for (int i = 0; i < 20; ++i) buffers.push_back(stream.allocate(64));
  EXPECT_EQ(sim("calls:cuEventRecord"), events);
}

TEST_F(Memory, OneQueryAnswersForAllTheCopiesBeforeIt) {
  if (!simulated()) GTEST_SKIP() << "It counts driver calls.";
  const auto target = gpu.allocate(4);
  const auto pinned = gpu.allocate_pinned(4);
  for (int i = 0; i < 20; ++i) stream.copy(pinned, target);
  const OtherUser user;
  ASSERT_EQ(DRIVER(cuCtxSynchronize)(), CUDA_SUCCESS);
  const std::int64_t queries = sim("calls:cuEventQuery");
  pinned.put(0, std::array<std::byte, 4>{});
  EXPECT_EQ(sim("calls:cuEventQuery"), queries + 1);
}

TEST_F(Memory, NoCopyOfAnySizeGivesPageableMemoryToTheDriver) {
  if (!simulated()) GTEST_SKIP() << "It counts driver calls.";
  const std::int64_t before = sim("pageable-copies");
  for (const std::size_t ints : {1, 1024, 3072, 3073, 1 << 20}) {
    const std::vector<int> values(ints, 5);
    EXPECT_TRUE(download(stream, upload(stream, values)) == values);
    EXPECT_EQ(sim("pageable-copies"), before) << ints << " ints";
  }
}

TEST_F(Memory, ALongRunOfSmallUploadsReusesItsStagingMemory) {
  if (!simulated()) GTEST_SKIP() << "It counts driver calls.";
  const auto target = gpu.allocate(sizeof(int));
  const std::int64_t allocations = sim("calls:cuMemAllocFromPoolAsync");
  for (int i = 0; i < 20'000; ++i) stream.copy(std::as_bytes(std::span(&i, 1)), target);
  EXPECT_THAT(download(stream, target), Each(19'999));
  // No more are in flight than a queue holds.
  EXPECT_LT(sim("calls:cuMemAllocFromPoolAsync") - allocations, 1100);
}

TEST_F(Memory, SmallUploadsBehindAStallKeepTheirOwnData) {
  const auto target = gpu.allocate(64 * 1024);
  const Stall held = stall(stream);
  std::vector<int> expected;
  for (int i = 0; i < 64; ++i) {
    const std::vector<int> values(256, i);
    stream.copy(std::as_bytes(std::span(values)), target.slice(i * 1024, 1024));
    expected.insert(expected.end(), values.begin(), values.end());
  }
  EXPECT_TRUE(held.end());
  EXPECT_TRUE(download(stream, target) == expected);
}

TEST_F(Memory, PinnedMemoryIsNotReusedUntilItsCopyHasEnded) {
  const auto own = cleat::Context::open(0, {.pinned_memory_limit = 64});
  const auto target = gpu.allocate(64);
  const Stall held = stall(stream);
  stream.copy(own.allocate_pinned(64), target);
  EXPECT_ERROR(own.allocate_pinned(64, 20ms), cleat::OutOfMemory, "waiting for queued work: 64");
  EXPECT_TRUE(held.end());
  EXPECT_EQ(own.allocate_pinned(64).size(), 64);
}

TEST_F(Memory, WritingToPinnedMemoryDoesNotWaitForLaterWork) {
  const auto pinned = gpu.allocate_pinned(4);
  stream.copy(pinned, stream.allocate(4));
  const Stall held = stall(stream);
  pinned.put(0, std::array<std::byte, 4>{});
  EXPECT_TRUE(held.end());
}

TEST_F(Memory, AStreamingLoopRunsWithinASmallPinnedLimit) {
  const auto own = cleat::Context::open(0, {.pinned_memory_limit = 18 * 256});
  const auto target = own.allocate(256);
  for (int i = 0; i < 5000; ++i) {
    const auto pinned = own.allocate_pinned(256);
    const std::vector<int> values(64, i);
    pinned.put(0, std::as_bytes(std::span(values)));
    own.stream().copy(pinned, target);
  }
  EXPECT_THAT(download(own.stream(), target), Each(4999));
}

TEST_F(Memory, AStalledStreamThatHoldsAllStagingMemoryHoldsUpNoOther) {
  const auto other = gpu.new_stream();
  const std::vector<int> values(8 * kMiB / sizeof(int), 6);
  const auto target = gpu.allocate(8 * kMiB);
  const Stall held = stall(stream);
  std::atomic<int> queued{0};
  WatchedThread hoarding([&] {
    for (; queued < 18; ++queued) stream.copy(std::as_bytes(std::span(values)), target);
  });
  EXPECT_TRUE(eventually([&] { return queued >= 16; }));
  EXPECT_TRUE(hoarding.gets_to_a_wait([&] { return queued.load(); }));
  EXPECT_TRUE(download(other, upload(other, values)) == values);
  EXPECT_LT(queued, 18) << "staging memory is not bounded";
  EXPECT_TRUE(held.end());
  hoarding.join();
}

TEST_F(Memory, TrimGivesBackWhatWasFreedInAStreamsOrder) {
  if (!simulated() && std::getenv("CLEAT_TEST_EXCLUSIVE") == nullptr) {
    GTEST_SKIP()
        << "It reads the device's free memory: set CLEAT_TEST_EXCLUSIVE if nobody else uses it.";
  }
  const OtherUser other_user;
  const auto free_memory = [] {
    std::size_t free = 0;
    std::size_t total = 0;
    DRIVER(cuMemGetInfo)(&free, &total);
    return free;
  };
  const std::size_t before = free_memory();
  stream.fill_bytes(stream.allocate(512 * kMiB).slice(0, 4), 1);
  EXPECT_LT(free_memory(), before - 400 * kMiB);
  gpu.trim();
  EXPECT_GE(free_memory(), before - 8 * kMiB);
}

TEST_F(Memory, ThreadsThatPassBuffersBetweenStreamsKeepTheirData) {
  struct Filled {
    cleat::DeviceBuffer buffer;
    int value;
  };
  std::mutex mutex;
  std::deque<Filled> shared;
  std::atomic<int> wrong{0};
  const auto work = [&](unsigned seed) {
    std::minstd_rand random(seed);
    const auto queue = gpu.new_stream();
    for (int i = 0; i < 300; ++i) {
      const std::size_t size = (random() % 20 == 0 ? 9 * kMiB : 256) + random() % 64 * 4;
      Filled own{random() % 2 == 0 ? queue.allocate(size) : gpu.allocate(size),
                 static_cast<int>(random())};
      queue.fill_ints(own.buffer.slice(0, 256), own.value);
      if (random() % 2 == 0) continue;
      queue.synchronize();
      {
        const std::lock_guard lock(mutex);
        shared.push_back(std::move(own));
        if (shared.size() < 8) continue;
        own = std::move(shared.front());
        shared.pop_front();
      }
      const auto copy = queue.allocate(256);
      queue.copy(own.buffer.slice(0, 256), copy);
      own.buffer.close();
      if (download(queue, copy) != std::vector(64, own.value)) ++wrong;
    }
  };
  std::vector<std::jthread> threads;
  for (unsigned seed = 1; seed <= 6; ++seed) threads.emplace_back(work, seed);
  threads.clear();
  EXPECT_EQ(wrong, 0);
}

TEST_F(Memory, RawHandlesGetTheSameStaging) {
  const OtherUser other_user;
  std::vector<int> sent(3 * kMiB + 1);
  std::vector<int> received(sent.size());
  std::iota(sent.begin(), sent.end(), 1);
  const std::size_t bytes = sent.size() * sizeof(int);
  CUdeviceptr device = 0;
  ASSERT_EQ(DRIVER(cuMemAlloc)(&device, bytes), CUDA_SUCCESS);
  EXPECT_EQ(cleat::memory::upload_pageable(device, sent.data(), bytes, nullptr), CUDA_SUCCESS);
  EXPECT_EQ(cleat::memory::download_pageable(received.data(), device, bytes, nullptr),
            CUDA_SUCCESS);
  EXPECT_TRUE(received == sent);
  cleat::memory::release_pageable_staging(0);
  DRIVER(cuMemFree)(device);
}

}  // namespace
}  // namespace support
