#include "memory/registered_pages.hpp"

#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "os/machine.hpp"

namespace cleat::memory {
namespace {

/// The ranges that are registered with the driver. One that was closed waits for a blocking free,
/// which may be long in coming, and can serve again until then.
class RegisteredRanges {
 public:
  void add(CUdeviceptr address, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    ranges_.emplace(address, Range{bytes});
  }

  /// The smallest closed range that fits with little to spare, or 0.
  CUdeviceptr reuse(std::size_t bytes) noexcept {
    const std::lock_guard lock(mutex_);
    const auto found = closed_.lower_bound({bytes, 0});
    if (found == closed_.end()) return 0;
    const auto [size, address] = *found;
    const std::size_t excess = size - bytes;
    if (excess > bytes || excess > kMostExcess - excess_) return 0;
    closed_.erase(found);
    excess_ += ranges_.at(address).excess = excess;
    return address;
  }

  /// Gives the range's size if it needs a blocking free, and 0 if one is listed already.
  std::size_t close(CUdeviceptr address) {
    const std::lock_guard lock(mutex_);
    Range& range = ranges_.at(address);
    excess_ -= std::exchange(range.excess, 0);
    closed_.emplace(range.bytes, address);
    return std::exchange(range.has_free, true) ? 0 : range.bytes;
  }

  /// For that free. Returns false if the range is in use again, and so stays.
  bool remove(CUdeviceptr address) noexcept {
    const std::lock_guard lock(mutex_);
    Range& range = ranges_.at(address);
    range.has_free = false;
    if (closed_.erase({range.bytes, address}) == 0) return false;
    ranges_.erase(address);
    return true;
  }

 private:
  /// What ranges in use may have beyond their buffers, all together. No limit counts that.
  static constexpr std::size_t kMostExcess = std::size_t{64} << 20;

  struct Range {
    std::size_t bytes;
    std::size_t excess = 0;
    bool has_free = false;
  };

  std::mutex mutex_;
  std::map<CUdeviceptr, Range> ranges_;
  /// By size.
  std::set<std::pair<std::size_t, CUdeviceptr>> closed_;
  std::size_t excess_ = 0;
};

/// Pages of our own stay mapped through a reset, as those from cuMemHostAlloc would not.
class RegisteredPages final : public MemorySource {
 public:
  RegisteredPages(lifetime::DriverContext& context, lifetime::BlockingFrees& frees)
      : MemorySource({"pinned", lifetime::Kind::pinned_buffer, true, false, os::page_size()}),
        context_(context),
        frees_(frees) {}

  Taken allocate_now(CUstream, std::size_t asked, lifetime::OwnerId) override {
    const std::size_t bytes = footprint(asked);
    if (const CUdeviceptr address = ranges_->reuse(bytes)) {
      return {address, several_owners_have_existed()};
    }
    void* pages = os::map_pages(bytes);
    if (pages == nullptr) return {};
    const CUresult status = driver::cu.cuMemHostRegister(
        pages, bytes, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
    if (status != CUDA_SUCCESS) os::unmap_pages(pages, bytes);
    if (status == CUDA_ERROR_OUT_OF_MEMORY) return {};
    context_.check(status, "cuMemHostRegister");
    const auto address = reinterpret_cast<CUdeviceptr>(pages);
    ranges_->add(address, bytes);
    // The operating system gives pages of zeros.
    return {address, false};
  }

  void free(CUdeviceptr address, std::size_t, lifetime::ReleaseScope&) noexcept override {
    const std::size_t bytes = ranges_->close(address);
    if (bytes == 0) return;
    frees_.add(bytes, [ranges = ranges_, address, bytes](const lifetime::ReleaseScope& scope) {
      if (!ranges->remove(address)) return;
      void* pages = reinterpret_cast<void*>(address);
      if (scope.intact()) CLEAT_GIVE_BACK(cuMemHostUnregister, pages);
      os::unmap_pages(pages, bytes);
    });
  }

 private:
  lifetime::DriverContext& context_;
  lifetime::BlockingFrees& frees_;
  const std::shared_ptr<RegisteredRanges> ranges_ = std::make_shared<RegisteredRanges>();
};

}  // namespace

std::unique_ptr<MemorySource> make_registered_pages(lifetime::DriverContext& context,
                                                    lifetime::BlockingFrees& frees) {
  return std::make_unique<RegisteredPages>(context, frees);
}

}  // namespace cleat::memory
