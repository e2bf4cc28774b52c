#include <array>
#include <cstdio>

#include "doctor/findings.hpp"

namespace cleat::doctor {
namespace {

/// Paths and the names of processes may hold any bytes.
std::string json_string(const std::string& text) {
  std::string quoted = "\"";
  for (std::size_t at = 0; at < text.size();) {
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[at + i]); };
    const unsigned first = byte(0);
    std::size_t length = first < 0x80   ? 1
                         : first < 0xC2 ? 0
                         : first < 0xE0 ? 2
                         : first < 0xF0 ? 3
                         : first < 0xF5 ? 4
                                        : 0;
    for (std::size_t i = 1; i < length; ++i) {
      if (at + i >= text.size() || (byte(i) & 0xC0) != 0x80) length = 0;
    }
    if (length == 0 || first < 0x20 || first == '"' || first == '\\') {
      std::array<char, 8> escape{};
      std::snprintf(escape.data(), escape.size(), "\\u%04x", length == 0 ? 0xFFFD : first);
      quoted += escape.data();
      ++at;
    } else {
      quoted.append(text, at, length);
      at += length;
    }
  }
  return quoted + '"';
}

}  // namespace

const char* name_of(Level level) noexcept {
  return level == Level::ok ? "ok" : level == Level::warning ? "warning" : "error";
}

std::string as_text(const Diagnosis& diagnosis) {
  std::string text;
  for (const Finding& finding : diagnosis.findings) {
    std::string line = name_of(finding.level);
    line.resize(8, ' ');
    text += line + finding.topic + ": " + finding.text + "\n";
    if (!finding.remedy.empty()) text += "        remedy: " + finding.remedy + "\n";
  }
  return text + (diagnosis.usable ? "The driver is usable.\n" : "The driver is not usable.\n");
}

std::string as_json(const Diagnosis& diagnosis) {
  std::string json =
      std::string("{\"usable\": ") + (diagnosis.usable ? "true" : "false") + ", \"findings\": [";
  const char* separator = "\n";
  for (const Finding& finding : diagnosis.findings) {
    json += std::string(separator) + "  {\"level\": " + json_string(name_of(finding.level)) +
            ", \"topic\": " + json_string(finding.topic) +
            ", \"text\": " + json_string(finding.text) +
            ", \"remedy\": " + json_string(finding.remedy) + "}";
    separator = ",\n";
  }
  return json + "\n]}\n";
}

}  // namespace cleat::doctor
