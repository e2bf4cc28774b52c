#pragma once

#include <stdexcept>
#include <string>

#include "cleat/export.hpp"

/// A call that throws leaves nothing behind. Bad arguments throw std::invalid_argument or
/// std::out_of_range. Destructors and close() never throw.
namespace cleat {

/// A failure of the driver or the device.
class CLEAT_API Error : public std::runtime_error {
 public:
  Error(int code, const std::string& message) : std::runtime_error(message), code_(code) {}

  /// The driver's CUresult.
  int code() const noexcept { return code_; }

 private:
  int code_;
};

/// The device, or a context's limit, has no room for a request.
class CLEAT_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A kernel faulted, or other code reset the device. The message is the first cause.
class CLEAT_API ContextLost : public Error {
 public:
  using Error::Error;
};

/// There is no usable driver or device. The message says what was found and what to do.
class CLEAT_API Unavailable : public Error {
 public:
  using Error::Error;
};

/// The object is closed, or the call is not allowed during a capture.
class CLEAT_API StateError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace cleat
