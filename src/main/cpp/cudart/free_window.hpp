#pragma once

namespace cleat::cudart {

/// A scope in which a free may wait for the device, if it converts to true: no callback is pending
/// and no capture is under way, and neither can begin before the scope ends.
class FreeWindow {
 public:
  FreeWindow();
  ~FreeWindow();
  FreeWindow(const FreeWindow&) = delete;
  FreeWindow& operator=(const FreeWindow&) = delete;

  explicit operator bool() const { return open_; }

 private:
  bool open_;
};

/// Call it after counting a callback or a capture, and before the driver hears of it. The wait is
/// no new one: the driver holds up other threads' work during a free anyway.
void wait_for_free_windows();

}  // namespace cleat::cudart
