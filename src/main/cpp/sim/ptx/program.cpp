#include "sim/ptx/program.hpp"

#include <cuda.h>

#include <cstring>

#include "image/cubin.hpp"
#include "image/fatbin.hpp"
#include "sim/ptx/interpreter.hpp"
#include "sim/ptx/parser.hpp"
#include "sim/ptx/preamble.hpp"
#include "sim/ptx/warp.hpp"

namespace cleat::sim::ptx {
namespace {

/// nvcc's host code registers this record, whose second word points to the fatbin.
constexpr std::string_view kFatbinWrapperMagic = "\xb1\x43\x62\x46";

constexpr std::size_t kMaxTextBytes = std::size_t{128} << 20;

/// Stops at the first difference, so it never reads past the end of a short text.
bool has_magic(const void* image, std::string_view magic) {
  return std::strncmp(static_cast<const char*>(image), magic.data(), magic.size()) == 0;
}

[[noreturn]] void no_ptx(const std::string& found) {
  throw Failure(CUDA_ERROR_NO_BINARY_FOR_GPU,
                "the simulator runs only PTX, and " + found +
                    "; compile with nvcc -ptx, or add -gencode arch=compute_90,code=compute_90");
}

/// The newest PTX that the simulated device can run.
std::string ptx_in_fatbin(const void* fatbin) {
  std::optional<image::FatbinEntry> best;
  for (const image::FatbinEntry& entry : image::fatbin_entries(image::fatbin_at(fatbin))) {
    if (entry.kind != image::FatbinEntry::Kind::kPtx || entry.architecture > kArchitecture)
      continue;
    if (!best || entry.architecture > best->architecture) best = entry;
  }
  if (!best) no_ptx("this fatbin has none for compute_90 or earlier");
  std::optional<std::string> text = image::expanded(*best);
  if (!text) {
    throw Failure(CUDA_ERROR_NO_BINARY_FOR_GPU,
                  std::string("the PTX in this fatbin is compressed; install ") +
                      image::library_for(*best) + ", or compile with nvcc --no-compress");
  }
  return std::move(*text);
}

std::shared_ptr<const Program> load_text(const char* text, int driver_version) {
  const std::size_t length = strnlen(text, kMaxTextBytes + 1);
  if (length > kMaxTextBytes) {
    throw Failure(CUDA_ERROR_INVALID_PTX, "the simulator reads at most 128 MiB of PTX");
  }
  return std::make_shared<Interpreter>(parse({text, length}, driver_version));
}

}  // namespace

std::shared_ptr<const Program> Program::load(const void* image, int driver_version) {
  if (has_magic(image, kFatbinWrapperMagic)) {
    std::memcpy(&image, static_cast<const char*>(image) + sizeof(u64), sizeof image);
  }
  if (image == nullptr) throw Failure(CUDA_ERROR_INVALID_IMAGE, "the fatbin's record is empty");
  if (has_magic(image, image::kElfMagic)) no_ptx("this is a cubin");
  if (!has_magic(image, image::kFatbinMagic)) {
    return load_text(static_cast<const char*>(image), driver_version);
  }
  try {
    return load_text(ptx_in_fatbin(image).c_str(), driver_version);
  } catch (const std::invalid_argument& error) {
    throw Failure(CUDA_ERROR_INVALID_IMAGE, error.what());
  }
}

void Interpreter::initialise(std::span<const u64> addresses) const {
  for (std::size_t index = 0; index < module_.variables.size(); ++index) {
    const InitialValue& value = module_.initial_values[index];
    auto* place = reinterpret_cast<std::byte*>(addresses[index]);
    std::fill(std::copy(value.bytes.begin(), value.bytes.end(), place),
              place + module_.variables[index].size, std::byte{0});
    for (const Relocation& relocation : value.relocations) {
      const u64 bits = (addresses[relocation.variable] + relocation.addend) >> relocation.shift;
      std::memcpy(place + relocation.offset, &bits, relocation.size);
    }
  }
}

void Interpreter::run(const Launch& launch, Memory& memory) const {
  const KernelInfo& info = module_.kernel_infos.at(launch.kernel);
  if (!info.refusal.empty()) {
    throw Failure(CUDA_ERROR_NOT_SUPPORTED, "kernel " + info.name + ": " + info.refusal);
  }
  Grid grid{module_, module_.kernels[launch.kernel], launch, memory};
  run_grid(grid);
}

}  // namespace cleat::sim::ptx
