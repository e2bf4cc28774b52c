#pragma once

#include <string>
#include <vector>

namespace cleat::os {

/// What is wrong with the files through which the driver reaches its GPUs.
struct DeviceFiles {
  /// `folder` is /dev.
  explicit DeviceFiles(const std::string& folder);

  std::vector<std::string> usable;
  std::vector<std::string> missing;
  /// Those that this user may not both read and write.
  std::vector<std::string> forbidden;
};

}  // namespace cleat::os
