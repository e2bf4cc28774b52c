// Boxes, against sets of their bytes.
#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "memory/box.hpp"

namespace cleat::memory {
namespace {

std::vector<CUdeviceptr> addresses_in(const Box& box) {
  std::vector<CUdeviceptr> all;
  for (std::size_t z = 0; z < box.planes; ++z) {
    for (std::size_t y = 0; y < box.rows; ++y) {
      for (std::size_t x = 0; x < box.row_bytes; ++x) all.push_back(box.part({x, y, z}).start);
    }
  }
  return all;
}

Box any_box(std::mt19937& random) {
  Box box{random() % 40, 1 + random() % 4, 1 + random() % 3, 1 + random() % 3};
  box.row_pitch = box.row_bytes + random() % 4;
  box.plane_pitch = box.row_pitch * (box.rows + random() % 2) + random() % 2;
  return box;
}

TEST(Boxes, OverlapIsExactAndTheOrdersTestNeverMissesOne) {
  std::mt19937 random(1);
  int told_apart = 0;
  for (int i = 0; i < 50'000; ++i) {
    const Box first = any_box(random);
    const Box second = any_box(random);
    const auto mine = addresses_in(first);
    const bool share = std::ranges::find_first_of(mine, addresses_in(second)) != mine.end();
    ASSERT_EQ(overlap(first, second), share) << i;
    const bool may = may_overlap(first.bounds(), first.stride(), second.bounds(), second.stride());
    ASSERT_TRUE(may || !share) << i;
    told_apart += !may && first.bounds().overlaps(second.bounds()) ? 1 : 0;
  }
  EXPECT_GT(told_apart, 100);
}

TEST(Boxes, CutsCoverJustTheBytesAskedForInOrder) {
  std::mt19937 random(2);
  for (int i = 0; i < 10'000; ++i) {
    const Box box = any_box(random);
    const std::size_t offset = random() % box.size();
    const std::size_t size = random() % (box.size() - offset + 1);
    std::vector<CUdeviceptr> covered;
    int cuts = 0;
    for_each_cut(box, offset, size, [&](const Cut& cut, std::size_t done) {
      EXPECT_EQ(done, covered.size());
      std::ranges::copy(addresses_in(box.part(cut)), std::back_inserter(covered));
      ++cuts;
    });
    const auto all = addresses_in(box);
    ASSERT_TRUE(std::ranges::equal(covered, std::span(all).subspan(offset, size))) << i;
    ASSERT_LE(cuts, 5);
  }
}

}  // namespace
}  // namespace cleat::memory
