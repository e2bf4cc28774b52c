#pragma once

#include "cudart/context.hpp"

namespace cleat::cudart {

/// Whether a capture that was begun through us is under way, on any thread.
bool any_capture();

bool is_capturing(CUstream stream);
void end_of_capture(CUstream stream);
void forget_captures(const Context& context);

/// Lets this thread make calls that would otherwise ruin a capture, also one we know nothing of.
class RelaxedCapture {
 public:
  RelaxedCapture();
  ~RelaxedCapture();
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace cleat::cudart
