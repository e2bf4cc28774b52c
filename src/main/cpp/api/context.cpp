#include <fstream>

#include "api/access.hpp"
#include "core/device.hpp"
#include "image/image.hpp"
#include "work/allocation.hpp"
#include "work/closing.hpp"
#include "work/event.hpp"
#include "work/stream.hpp"
#include "work/watch.hpp"

namespace cleat {

using detail::Access;

void detail::release(Handle handle) noexcept { core::HandleTable::close(handle); }

int Device::count() { return core::device_count(); }
Device::Device(int ordinal) : ordinal_(core::device_at(ordinal)) {}
std::string Device::name() const { return core::device_name(ordinal_); }
std::size_t Device::total_memory() const { return core::device_memory(ordinal_); }
int Device::attribute(int attribute) const { return core::device_attribute(ordinal_, attribute); }

Context Context::open(int device, const ContextOptions& options) {
  detail::Owner owner(work::open_context(device, options));
  auto stream = Access::make<Stream>(work::create_stream(owner.get()));
  return {std::move(owner), std::move(stream)};
}

Stream Context::new_stream() const {
  return Access::make<Stream>(work::create_stream(owner_.get()));
}

Event Context::new_event() const { return Access::make<Event>(work::create_event(owner_.get())); }

DeviceBuffer Context::allocate(std::size_t bytes) const {
  return Access::make<DeviceBuffer>(
      detail::Range{work::allocate(owner_.get(), bytes, memory::Place::device), 0, bytes});
}

PinnedBuffer Context::allocate_pinned(std::size_t bytes) const {
  return Access::make<PinnedBuffer>(
      detail::Range{work::allocate(owner_.get(), bytes, memory::Place::pinned), 0, bytes});
}

PinnedBuffer Context::allocate_pinned(std::size_t bytes, std::chrono::nanoseconds patience) const {
  return Access::make<PinnedBuffer>(detail::Range{
      work::allocate(owner_.get(), bytes, memory::Place::pinned, patience), 0, bytes});
}

Module Context::load_module(std::span<const std::byte> image) const {
  return Access::make<Module>(work::load_module(owner_.get(), image));
}

Module Context::load_module(const std::filesystem::path& file) const {
  const std::size_t size = std::filesystem::file_size(file);
  if (size > image::kMaxBytes) {
    throw std::invalid_argument(file.string() + " has " + core::bytes_text(size) +
                                ", and a module may have " + core::bytes_text(image::kMaxBytes) +
                                ".");
  }
  std::vector<std::byte> bytes(size);
  std::ifstream in(file, std::ios::binary);
  if (!in.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(size))) {
    throw std::filesystem::filesystem_error("cannot read the module", file,
                                            std::error_code(errno, std::generic_category()));
  }
  return load_module(bytes);
}

MemoryStats Context::memory_stats() const {
  return core::Use<work::Context>(owner_.get())->statistics();
}

void Context::trim() const { core::Use<work::Context>(owner_.get())->trim(); }

void Context::close() const noexcept {
  try {
    const detail::Owner closing(work::close_context(owner_.get()));
    if (closing.get() != 0) work::await(closing.get(), core::kForever);
  } catch (const std::exception&) {
    // The host is out of memory. What is left goes as its owners do.
    owner_.close();
  }
}

}  // namespace cleat
