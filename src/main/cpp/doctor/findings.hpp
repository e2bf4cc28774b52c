#pragma once

#include <string>
#include <vector>

/// Why a GPU can or cannot be used.
namespace cleat::doctor {

enum class Level { ok, warning, error };

struct Finding {
  Level level;
  /// "driver", "device 0" and so on.
  std::string topic;
  std::string text;
  /// Empty only where all is well.
  std::string remedy;
};

struct Diagnosis {
  /// Whether a device passed the self-test, or without that, whether one may be used.
  bool usable = false;
  std::vector<Finding> findings;
};

/// The self-test opens and closes a context on each device in turn. Nothing else creates one.
Diagnosis diagnose(bool self_test);

std::string as_text(const Diagnosis& diagnosis);
std::string as_json(const Diagnosis& diagnosis);

const char* name_of(Level level) noexcept;

}  // namespace cleat::doctor
