#pragma once

namespace cleat::launcher {

/// Names an empty file, which the drop-in writes to when a program first uses it.
inline constexpr const char* kReceiptVariable = "CLEAT_RUN_RECEIPT";

/// Runs a program on the drop-in, and ends as the program did. `command` ends with a null.
int run(char** command);

}  // namespace cleat::launcher
