#include "core/disposal.hpp"

namespace cleat::core {

using driver::cu;

Disposal::Revived::Revived(CUdevice device) : device(device) {
  CUcontext context = nullptr;
  check(cu.cuDevicePrimaryCtxRetain(&context, device), "cuDevicePrimaryCtxRetain");
}

Disposal::Revived::~Revived() { CLEAT_GIVE_BACK(cuDevicePrimaryCtxRelease, device); }

Disposal::Disposal(DriverContext& context, CUstream service) : context_(context), stream_(service) {
  if (!context.was_reset()) {
    current_.emplace(context.raw());
    return;
  }
  stream_ = nullptr;
  if (context.isolated()) return;
  try {
    revived_.emplace(context.device());
    current_.emplace(context.raw());
    check(cu.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
  } catch (const Error& error) {
    // The device cannot be had again, so its memory stays with the process.
    stream_ = nullptr;
    log_failed_release(error);
  }
}

Disposal::~Disposal() {
  flush();
  if (revived_ && stream_ != nullptr) CLEAT_GIVE_BACK(cuStreamDestroy, stream_);
}

void Disposal::free_pooled(CUdeviceptr address) noexcept {
  if (stream_ == nullptr) return;
  CLEAT_GIVE_BACK(cuMemFreeAsync, address, stream_);
  freed_ = true;
}

void Disposal::flush() noexcept {
  if (freed_) CLEAT_GIVE_BACK(cuStreamSynchronize, stream_);
  freed_ = false;
}

}  // namespace cleat::core
