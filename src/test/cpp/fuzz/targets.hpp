#pragma once

#include <string_view>

/// Each takes any bytes, and returns whether the parser accepted them. A crash is a finding.
namespace cleat::fuzz {

bool image(std::string_view input);
bool ptx(std::string_view input);

}  // namespace cleat::fuzz
