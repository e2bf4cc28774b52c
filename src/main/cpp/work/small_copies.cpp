#include "work/small_copies.hpp"

#include <cstring>

namespace cleat::work {
namespace {

/// An upload of this size takes no more of a stream's queue than a launch does.
constexpr std::size_t kBytesForALaunch = 2048;

/// Gives a chunk back to staging.
struct StagedChunk {
  memory::Staging& staging;
  std::optional<memory::Staging::Chunk> chunk;

  ~StagedChunk() {
    if (chunk) staging.give(std::move(*chunk));
  }
};

}  // namespace

void upload_small(Handle stream, const detail::Range& device, const SmallCopy& host,
                  bool initialises) {
  Submission submission(stream);
  submission.refuse_capture(kPageableCopy);
  memory::Region& region = submission.use(device.handle);
  const CUdeviceptr address = region.locate(device.offset, device.size);
  if (device.size == 0) return;
  const auto call = [&](CUstream raw) {
    return driver::cu.cuMemcpyHtoDAsync(address, &host, device.size, raw);
  };
  const core::Ticket ticket = submission.run("cuMemcpyHtoDAsync", call, Submission::For::work,
                                             (device.size - 1) / kBytesForALaunch + 1);
  if (initialises) region.set_ready(submission.timeline(), ticket);
}

bool download_small(Handle stream, const detail::Range& device, void* host) {
  std::optional<Submission> submission(std::in_place, stream);
  submission->refuse_capture(kPageableCopy);
  const CUdeviceptr address = submission->use(device.handle).locate(device.offset, device.size);
  if (device.size == 0) return true;
  const Hold<Stream> queue = core::hold(submission->stream());
  core::Timeline& timeline = queue->timeline();
  memory::Staging& staging = queue->owner().domain().staging();
  StagedChunk staged{staging, staging.take(device.size, timeline, false)};
  if (!staged.chunk) return false;
  void* pinned = reinterpret_cast<void*>(staged.chunk->address);
  const auto call = [&](CUstream raw) {
    const CUresult status = driver::cu.cuMemcpyDtoHAsync(pinned, address, device.size, raw);
    // Noted here, in case the rest of the submission fails.
    if (status == CUDA_SUCCESS) staged.chunk->last_use.set(timeline, timeline.commit());
    return status;
  };
  const core::Ticket ticket = submission->run("cuMemcpyDtoHAsync", call);
  // The buffer may be another context's, whose close must not wait for this stream.
  submission.reset();
  if (!queue->await_briefly(ticket)) core::poll_until([&] { return timeline.poll(ticket); });
  std::memcpy(host, pinned, device.size);
  return true;
}

}  // namespace cleat::work
