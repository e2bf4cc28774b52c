// Textures and surfaces, on the simulator and on the GPU if there is one.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <map>
#include <random>

#include "../../../cuda/images.hpp"
#include "../files.hpp"
#include "device.hpp"

namespace cleat::varied {
namespace {

/// A thread's input or its result.
using Four = std::array<std::uint32_t, 4>;
using Fours = std::vector<Four>;

struct TexelType {
  const char* name;
  CUarray_format format;
  unsigned bytes;
  /// Of all that Textures.GiveTheRecordedSamples reads.
  std::uint64_t digest;
};

constexpr TexelType kTexelTypes[] = {
    {"u8", CU_AD_FORMAT_UNSIGNED_INT8, 1, 0x8a899cb435e42ebd},
    {"u16", CU_AD_FORMAT_UNSIGNED_INT16, 2, 0x723cc819b7a0dca6},
    {"u32", CU_AD_FORMAT_UNSIGNED_INT32, 4, 0x4204b4f633c8783c},
    {"s8", CU_AD_FORMAT_SIGNED_INT8, 1, 0x223286fa1d8f30cf},
    {"s16", CU_AD_FORMAT_SIGNED_INT16, 2, 0x6b056519acd2e999},
    {"s32", CU_AD_FORMAT_SIGNED_INT32, 4, 0x71171b1181c8783c},
    {"f16", CU_AD_FORMAT_HALF, 2, 0x663de522c7e5c000},
    {"f32", CU_AD_FORMAT_FLOAT, 4, 0x6c0e2ac7e4971401},
};
constexpr const TexelType& kFloats = kTexelTypes[7];

struct ImageShape {
  std::array<std::size_t, 3> size;
  unsigned flags = 0;

  int along(unsigned axis) const { return std::max(static_cast<int>(size[axis]), 1); }
};

/// By Geometry.
constexpr ImageShape kImageShapes[] = {{{7, 0, 0}},
                                       {{7, 5, 0}},
                                       {{7, 5, 3}},
                                       {{7, 0, 3}, CUDA_ARRAY3D_LAYERED},
                                       {{7, 5, 3}, CUDA_ARRAY3D_LAYERED}};

std::uint32_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }

std::vector<const Device*> image_devices() {
  std::vector<const Device*> all{&Device::simulator()};
  if (Device::gpu() != nullptr) all.push_back(Device::gpu());
  return all;
}

Fours run_on(const Device& device, const char* kernel, Image& image, ImageArguments how,
             const Fours& points) {
  static std::map<const Device*, CUmodule> modules;
  CUmodule& module = modules[&device];
  if (module == nullptr) module = device.load(test::read_beside_program("images.fatbin"));
  Words in(2 * points.size());
  std::memcpy(in.data(), points.data(), points.size() * sizeof(Four));
  const Shape shape{.block = {static_cast<unsigned>(points.size()), 1, 1}};
  Fours results(points.size());
  device.with_object(image, [&](unsigned long long object) {
    how.object = object;
    const Words out = device.run(module, {{kernel, shape, &in, in.size(), &how}}).front();
    std::memcpy(results.data(), out.data(), results.size() * sizeof(Four));
  });
  return results;
}

Fours read_on(const Device& device, Image image, Read read, const Fours& points) {
  const char* kernel = read == Read::k3DGradient ? "read_with_gradient"
                       : read == Read::kSize     ? "texture_size"
                                                 : "read_texture";
  return run_on(device, kernel, image, {.read = read}, points);
}

/// Makes the same images and points on every machine.
class Images : public testing::Test {
 protected:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  float between(float least, float most) {
    return static_cast<float>(least + (double{most} - least) * below(1 << 30) * 0x1p-30);
  }

  /// Floats are finite. Those of a volume share an exponent, since a blend of two planes of
  /// different magnitudes is the one result that the simulator does not match to the bit.
  Image random_image(const TexelType& type, unsigned channels, const ImageShape& shape) {
    const auto [width, height, depth] = shape.size;
    Image image{.descriptor = {width, height, depth, type.format, channels, shape.flags}};
    const int exponents = depth > 0 && shape.flags == 0 ? 1 : 12;
    for (std::size_t left = width * shape.along(1) * shape.along(2) * channels; left > 0; --left) {
      auto value = static_cast<std::uint32_t>(random_());
      if (type.format == CU_AD_FORMAT_HALF)
        value = (value & 0x83ff) | (15 - below(exponents)) << 10;
      if (type.format == CU_AD_FORMAT_FLOAT) {
        value = (value & 0x807fffff) | (127 - below(exponents)) << 23;
      }
      for (unsigned at = 0; at < type.bytes; ++at) image.texels.push_back(value >> 8 * at);
    }
    return image;
  }

  /// Inside the shape and on all sides of it.
  Fours random_points(const ImageShape& shape, bool normalized) {
    Fours points(128);
    for (std::size_t at = 0; at < points.size(); ++at) {
      const float margin = at % 2 == 0 ? 0.1F : 1.5F;
      for (unsigned axis = 0; axis < 3; ++axis) {
        points[at][axis] =
            bits(between(-margin, 1 + margin) * (normalized ? 1 : shape.along(axis)));
      }
      points[at][3] = below(shape.along(2) + 2) - 1;
    }
    return points;
  }

  static CUDA_TEXTURE_DESC sampling(int address, int filter, unsigned flags) {
    const auto mode = static_cast<CUaddress_mode>(address);
    return {.addressMode = {mode, mode, mode},
            .filterMode = static_cast<CUfilter_mode>(filter),
            .flags = flags,
            .borderColor = {1.25F, -1.7F, 1.1F, -1.9F}};
  }

  /// Reads on the simulator, expects the same of the GPU, and adds the results to the digest.
  void compare(const Image& image, Read read, const Fours& points) {
    const Fours simulated = read_on(Device::simulator(), image, read, points);
    for (const Four& result : simulated) {
      for (const std::uint32_t word : result) digest_ = (digest_ ^ word) * 0x100000001b3;
    }
    if (Device::gpu() == nullptr) return;
    const Fours real = read_on(*Device::gpu(), image, read, points);
    const std::size_t at = std::ranges::mismatch(simulated, real).in1 - simulated.begin();
    if (at == points.size()) return;
    EXPECT_EQ(simulated[at], real[at])
        << "read " << static_cast<int>(read) << ", resource " << image.resource << ", width "
        << image.descriptor.Width << ", channels " << image.descriptor.NumChannels << ", address "
        << image.sampling->addressMode[0] << ", filter " << image.sampling->filterMode << ", flags "
        << image.sampling->flags << ", at " << testing::PrintToString(points[at]);
  }

  /// Each address mode and filter, with both kinds of coordinate.
  void compare_modes(Image image, Read read, const ImageShape& shape, unsigned flags = 0) {
    for (int mode = 0; mode < 16; ++mode) {
      const bool normalized = mode >= 8;
      image.sampling = sampling(mode % 4, mode / 4 % 2,
                                flags | (normalized ? CU_TRSF_NORMALIZED_COORDINATES : 0));
      compare(image, read, random_points(shape, normalized));
    }
  }

  void expect_digest(std::uint64_t recorded) const {
    EXPECT_TRUE(digest_ == recorded) << "the digest is 0x" << std::hex << digest_;
  }

 private:
  std::mt19937_64 random_{11};
  std::uint64_t digest_ = 0;
};

class Textures : public Images, public testing::WithParamInterface<const TexelType*> {};

TEST_P(Textures, GiveTheRecordedSamples) {
  const TexelType& type = *GetParam();
  const ImageShape& plane = kImageShapes[1];
  for (int geometry = 0; geometry < 5; ++geometry) {
    const ImageShape& shape = kImageShapes[geometry];
    compare_modes(random_image(type, 1 << geometry % 3, shape), static_cast<Read>(geometry), shape);
  }
  compare_modes(random_image(type, 4, plane), Read::k2D, plane, CU_TRSF_READ_AS_INTEGER);
  Image pitched = random_image(type, 4, plane);
  pitched.resource = CU_RESOURCE_TYPE_PITCH2D;
  compare_modes(pitched, Read::k2D, plane);

  Image linear = random_image(type, 2, kImageShapes[0]);
  linear.resource = CU_RESOURCE_TYPE_LINEAR;
  Fours indices;
  for (int index = -2; index < 9; ++index) indices.push_back({static_cast<std::uint32_t>(index)});
  for (const unsigned flags : {0, CU_TRSF_READ_AS_INTEGER}) {
    linear.sampling = sampling(CU_TR_ADDRESS_MODE_CLAMP, CU_TR_FILTER_MODE_POINT, flags);
    compare(linear, Read::kFetch, indices);
  }
  expect_digest(type.digest);
}

std::vector<const TexelType*> every_texel_type() {
  std::vector<const TexelType*> all;
  for (const TexelType& type : kTexelTypes) all.push_back(&type);
  return all;
}

INSTANTIATE_TEST_SUITE_P(Each, Textures, testing::ValuesIn(every_texel_type()),
                         [](const auto& test) { return test.param->name; });

TEST_F(Images, GathersGiveTheRecordedTexels) {
  const ImageShape shape{{7, 5, 0}, CUDA_ARRAY3D_TEXTURE_GATHER};
  for (const Read read : {Read::kGatherRed, Read::kGatherGreen}) {
    compare_modes(random_image(kFloats, 2, shape), read, shape);
  }
  expect_digest(0x48464f177e898650);
}

TEST_F(Images, WideTexturesRoundTheirCoordinatesAsRecorded) {
  for (const std::size_t width : {1000, 1920, 8192, 8193, 30001}) {
    const ImageShape shape{{width, 0, 0}};
    compare_modes(random_image(kFloats, 1, shape), Read::k1D, shape);
  }
  expect_digest(0x4aad98db03e6f377);
}

TEST_F(Images, SpecialCoordinatesAndTexelsGiveTheRecordedSamples) {
  using Limits = std::numeric_limits<float>;
  const std::array special = {
      1.0F,   Limits::infinity(), Limits::quiet_NaN(), 3.0F, 1e-40F, -0.0F, -1e-20F, Limits::max(),
      -1e30F, -Limits::infinity()};
  Image image = random_image(kFloats, 1, {{special.size(), 0, 0}});
  std::memcpy(image.texels.data(), special.data(), sizeof special);
  Fours points;
  for (const float coordinate : special) points.push_back({bits(coordinate)});
  for (int step = 0; step < 40; ++step) points.push_back({bits(step / 4.0F)});
  for (int mode = 0; mode < 16; ++mode) {
    image.sampling =
        sampling(mode % 4, mode / 4 % 2, mode < 8 ? 0 : CU_TRSF_NORMALIZED_COORDINATES);
    compare(image, Read::k1D, points);
  }
  expect_digest(0x944227496b5df94c);
}

TEST_F(Images, TheEightWeightsOfAVolumeAreWholePartsOf256) {
  // A point between the centres and its weights, all in 256ths, as an H100 gave them.
  constexpr std::pair<std::array<int, 3>, std::array<int, 8>> kMeasured[] = {
      {{121, 109, 108}, {45, 40, 33, 30, 33, 29, 24, 22}},
      {{243, 124, 222}, {1, 16, 1, 16, 6, 109, 5, 102}},
      {{210, 253, 102}, {0, 1, 28, 125, 0, 1, 18, 83}}};
  for (const auto& [fractions, weights] : kMeasured) {
    Four point{};
    for (int axis = 0; axis < 3; ++axis) point[axis] = bits(0.5F + fractions[axis] / 256.0F);
    for (int texel = 0; texel < 8; ++texel) {
      Image image = random_image(kFloats, 1, {{2, 2, 2}});
      std::array<float, 8> values{};
      values[texel] = 256;
      std::memcpy(image.texels.data(), values.data(), sizeof values);
      image.sampling = sampling(CU_TR_ADDRESS_MODE_CLAMP, CU_TR_FILTER_MODE_LINEAR, 0);
      for (const Device* device : image_devices()) {
        EXPECT_EQ(read_on(*device, image, Read::k3D, {point})[0][0], bits(weights[texel]))
            << "texel " << texel << " on " << device->name();
      }
    }
  }
}

TEST_F(Images, LevelsGradientsAndThePredicateChangeNoSample) {
  for (const auto& [form, plain] : {std::pair{Read::k2DLevel, Read::k2D},
                                    {Read::k2DResident, Read::k2D},
                                    {Read::k3DGradient, Read::k3D}}) {
    const ImageShape& shape = kImageShapes[static_cast<int>(plain)];
    Image image = random_image(kFloats, 4, shape);
    image.sampling = sampling(CU_TR_ADDRESS_MODE_CLAMP, CU_TR_FILTER_MODE_LINEAR, 0);
    const Fours points = random_points(shape, false);
    for (const Device* device : image_devices()) {
      EXPECT_EQ(read_on(*device, image, form, points), read_on(*device, image, plain, points))
          << "read " << static_cast<int>(form) << " on " << device->name();
    }
  }
}

TEST_F(Images, AnOffsetMovesASampleByWholeTexels) {
  Image image = random_image(kFloats, 4, kImageShapes[1]);
  image.sampling = sampling(CU_TR_ADDRESS_MODE_CLAMP, CU_TR_FILTER_MODE_LINEAR, 0);
  Fours points;
  Fours moved;
  for (int count = 0; count < 64; ++count) {
    const float x = below(10 * 64) / 64.0F;
    const float y = below(8 * 64) / 64.0F - 4;
    points.push_back({bits(x), bits(y)});
    moved.push_back({bits(x + kOffsetX), bits(y + kOffsetY)});
  }
  for (const Device* device : image_devices()) {
    EXPECT_EQ(read_on(*device, image, Read::k2DOffset, points),
              read_on(*device, image, Read::k2D, moved))
        << device->name();
  }
}

TEST_F(Images, QueriesGiveSizesInTexels) {
  Image volume = random_image(kFloats, 2, kImageShapes[2]);
  Image surface = volume;
  surface.descriptor.Flags |= CUDA_ARRAY3D_SURFACE_LDST;
  volume.sampling = CUDA_TEXTURE_DESC{};
  for (const Device* device : image_devices()) {
    SCOPED_TRACE(device->name());
    EXPECT_EQ(read_on(*device, volume, Read::kSize, Fours(1))[0], (Four{7, 5, 3}));
    EXPECT_EQ(run_on(*device, "surface_size", surface, {}, Fours(1))[0], (Four{7, 5, 3}));
  }
}

class Surfaces : public Images, public testing::WithParamInterface<Boundary> {
 protected:
  /// Reads and writes at random places, and compares both with the same on the host.
  void check(Geometry geometry, unsigned bytes) {
    ImageShape shape = kImageShapes[static_cast<int>(geometry)];
    shape.flags |= CUDA_ARRAY3D_SURFACE_LDST;
    const TexelType& type = kTexelTypes[std::min(bytes / 2, 2U)];
    const Image image = random_image(type, bytes / type.bytes, shape);
    Fours points(48);
    Fours loaded(points.size());
    std::vector<std::uint8_t> stored = image.texels;
    for (std::size_t at = 0; at < points.size(); ++at) {
      const std::optional<int> texel = choose_place(shape, points[at]);
      points[at][0] *= bytes;
      // Threads that meet at a texel write the same value.
      points[at][3] = texel.value_or(-1);
      if (!texel) continue;
      std::memcpy(loaded[at].data(), &image.texels[*texel * bytes], bytes);
      std::memset(&stored[*texel * bytes], *texel, bytes);
    }
    const ImageArguments how{.geometry = geometry, .boundary = GetParam(), .access_bytes = bytes};
    for (const Device* device : image_devices()) {
      SCOPED_TRACE(testing::Message() << "geometry " << static_cast<int>(geometry) << ", " << bytes
                                      << " bytes, on " << device->name());
      Image copy = image;
      EXPECT_EQ(run_on(*device, "read_surface", copy, how, points), loaded);
      run_on(*device, "write_surface", copy, how, points);
      EXPECT_EQ(copy.texels, stored);
    }
  }

 private:
  /// Sets a point, and returns the texel that an access to it reaches. Layers are always in range.
  std::optional<int> choose_place(const ImageShape& shape, Four& point) {
    int texel = 0;
    bool inside = true;
    for (int axis = 2; axis >= 0; --axis) {
      const bool is_layer = axis == 2 && (shape.flags & CUDA_ARRAY3D_LAYERED) != 0;
      const int margin = GetParam() == Boundary::kTrap || shape.size[axis] == 0 || is_layer ? 0 : 2;
      const int index = below(shape.along(axis) + 2 * margin) - margin;
      const int nearest = std::clamp(index, 0, shape.along(axis) - 1);
      point[axis] = index;
      inside = inside && index == nearest;
      texel = texel * shape.along(axis) + nearest;
    }
    return inside || GetParam() == Boundary::kClamp ? std::optional(texel) : std::nullopt;
  }
};

TEST_P(Surfaces, AreReadAndWrittenInEachGeometryAndSize) {
  for (int geometry = 0; geometry < 5; ++geometry) {
    for (const unsigned bytes : {1, 2, 4, 8, 16}) check(static_cast<Geometry>(geometry), bytes);
  }
}

constexpr std::array kBoundaryNames = {"trap", "clamp", "zero"};

INSTANTIATE_TEST_SUITE_P(Each, Surfaces,
                         testing::Values(Boundary::kTrap, Boundary::kClamp, Boundary::kZero),
                         [](const auto& test) { return kBoundaryNames[test.index]; });

}  // namespace
}  // namespace cleat::varied
