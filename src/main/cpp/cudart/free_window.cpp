#include "cudart/free_window.hpp"

#include <atomic>
#include <chrono>
#include <thread>

#include "cudart/callbacks.hpp"
#include "cudart/capture.hpp"

namespace cleat::cudart {
namespace {

constinit std::atomic<int> open_windows{0};

}  // namespace

// Each side counts itself before it looks for the other, so at least one sees the other.
FreeWindow::FreeWindow() {
  ++open_windows;
  open_ = !any_capture() && !callback_in_the_way();
  if (!open_) --open_windows;
}

FreeWindow::~FreeWindow() {
  if (open_) --open_windows;
}

void wait_for_free_windows() {
  while (open_windows != 0) std::this_thread::sleep_for(std::chrono::microseconds(20));
}

}  // namespace cleat::cudart
