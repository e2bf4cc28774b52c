#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace cleat::varied {

using Words = std::vector<std::uint64_t>;

struct Shape {
  std::array<unsigned, 3> grid{1, 1, 1};
  std::array<unsigned, 3> block{1, 1, 1};
  unsigned shared_bytes = 0;
};

/// A launch of `kernel(const uint64_t* in, uint64_t* out, extra)`, with `out` zeroed.
struct Job {
  std::string kernel;
  Shape shape;
  const Words* in;
  std::size_t out_words;
  const void* extra = nullptr;
};

/// Texels, and how a kernel sees them.
struct Image {
  CUDA_ARRAY3D_DESCRIPTOR descriptor{};
  CUresourcetype resource = CU_RESOURCE_TYPE_ARRAY;
  /// A texture's. Without it the object is a surface.
  std::optional<CUDA_TEXTURE_DESC> sampling;
  std::vector<std::uint8_t> texels;
};

/// Device 0 of one driver. The simulator and NVIDIA's driver can both be open at once.
class Device {
 public:
  static Device& simulator();
  /// Null if CLEAT_DRIVER=sim.
  static Device* gpu();

  const std::string& name() const { return name_; }
  int compute_capability() const;
  CUresult try_load(const std::string& image) const;
  /// Throws with the compiler's log.
  CUmodule load(const std::string& image) const;
  void unload(CUmodule module) const;

  /// Runs the jobs in turn, and returns the output of each.
  std::vector<Words> run(CUmodule module, const std::vector<Job>& jobs) const;

  /// Calls `use` with a texture or surface object over the image. A surface is read back.
  void with_object(Image& image, const std::function<void(unsigned long long)>& use) const;

 private:
  Device(std::string name, const std::string& path);

  template <class Function, class... Arguments>
  CUresult attempt(const char* symbol, Arguments... arguments) const;
  void check(CUresult status, const std::string& what) const;

  std::string name_;
  void* library_;
  CUcontext context_ = nullptr;
  CUdeviceptr arena_ = 0;  ///< Allocating for each job is slow on a busy host.
};

}  // namespace cleat::varied
