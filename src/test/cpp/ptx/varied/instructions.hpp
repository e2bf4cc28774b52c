#pragma once

#include <span>
#include <string>
#include <string_view>

#include "device.hpp"

namespace cleat::varied {

/// Some related instructions, each of which is run on the same edge values and random ones.
struct Family {
  const char* name;
  /// Of all its results on an H200, with every NaN made the same. Zero for approximations.
  std::uint64_t digest;
  /// Separated by spaces, with the shell's {a,b} for alternatives.
  std::string_view opcodes;
  /// The types of the result and the sources. F and L are the opcode's first and last, W is twice
  /// as wide as L, and n is a u32 that is mostly small.
  std::string_view operands;
  /// What to run instead of "OP %r, %a, %b, %c, %d;". It may use %p, %q and the 32-bit %x and %y,
  /// and %cell, the address of the thread's result.
  std::string_view body;
  double relative_error = 0;
  double absolute_error = 0;
  /// Finite sources beyond this are replaced, if it is not zero.
  double range = 0;
};

std::span<const Family> families();

/// One instruction of a family, as a kernel with its input.
struct Trial {
  static constexpr unsigned kThreads = 6144;
  static constexpr Shape kShape{{kThreads / 128, 1, 1}, {128, 1, 1}};

  std::string opcode;
  std::string kernel;
  std::vector<std::string> types;
  Words input;  ///< Four sources for each thread.
};

struct Trials {
  std::string ptx;
  std::vector<Trial> each;
};

Trials trials_of(const Family& family);

/// Describes the first few results that differ by more than the family allows.
std::string differences(const Family& family, const Trial& trial, const Words& expected,
                        const Words& actual);

std::uint64_t add_to_digest(std::uint64_t digest, const Trial& trial, const Words& results);

}  // namespace cleat::varied
