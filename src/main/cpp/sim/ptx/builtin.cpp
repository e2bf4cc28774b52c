#include <cuda.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "sim/ptx/builder.hpp"
#include "sim/ptx/warp.hpp"

// printf and assert.
namespace cleat::sim::ptx {
namespace {

constexpr std::size_t kMaxStringBytes = 1 << 16;

/// One thread's view of memory and of its call's arguments.
struct Caller {
  Warp& warp;
  const Instruction& in;
  const Call& call;
  unsigned lane;

  std::byte* place_of(Slot slot) const { return warp.local(lane, warp.local_base() + slot.offset); }

  u64 argument(std::size_t index) const {
    u64 value = 0;
    std::memcpy(&value, place_of(call.arguments[index]), call.arguments[index].size);
    return value;
  }

  u64 load(u64 address, u32 size) const {
    u64 value = 0;
    std::memcpy(&value, warp.locate(in, lane, Space::kGeneric, address, size, false), size);
    return value;
  }

  std::string string_at(u64 address, std::size_t most = kMaxStringBytes) const {
    if (address == 0) return "(null)";
    std::string text;
    while (text.size() < most) {
      const auto next = static_cast<char>(load(address + text.size(), 1));
      if (next == '\0') break;
      text += next;
    }
    return text;
  }
};

/// Formats a printf call, whose values lie in a buffer, each at its natural alignment.
class Printer {
 public:
  explicit Printer(const Caller& caller)
      : caller_(caller), format_(caller.string_at(caller.argument(0))), next_(caller.argument(1)) {}

  /// Returns how many values it used, as the GPU's printf does.
  s32 print() {
    while (at_ < format_.size()) {
      if (format_[at_] == '%') {
        convert();
      } else {
        output_ += format_[at_++];
      }
    }
    std::fwrite(output_.data(), 1, output_.size(), stdout);
    std::fflush(stdout);
    return used_;
  }

 private:
  u64 take(u32 size) {
    const u64 address = align_up(next_, size);
    next_ = address + size;
    ++used_;
    return caller_.load(address, size);
  }

  std::string span_of(const char* characters) {
    const std::size_t start = at_;
    at_ = std::min(format_.find_first_not_of(characters, at_), format_.size());
    return format_.substr(start, at_ - start);
  }

  int amount() {
    constexpr long kWidest = 4096;
    const long value = format_[at_] == '*'
                           ? (++at_, static_cast<s32>(take(4)))
                           : std::strtol(span_of("0123456789").c_str(), nullptr, 10);
    return static_cast<int>(std::clamp(value, -kWidest, kWidest));
  }

  void convert() {
    const std::size_t start = at_++;
    const std::string flags = span_of("-+ #0");
    const int width = amount();
    const int precision = format_[at_] == '.' ? (++at_, amount()) : -1;
    const std::string length = span_of("hlzjt");
    const char kind = format_[at_];
    if (kind != '\0') ++at_;
    const auto append = [&](const char* size, auto value) {
      const std::string pattern = "%" + flags + "*.*" + size + kind;
      std::string text(
          std::max(std::snprintf(nullptr, 0, pattern.c_str(), width, precision, value), 0), '\0');
      std::snprintf(text.data(), text.size() + 1, pattern.c_str(), width, precision, value);
      output_ += text;
    };
    const auto is = [kind](std::string_view kinds) { return kinds.find(kind) != kinds.npos; };
    if (is("diouxX")) {
      const unsigned bits = length.empty() ? 32 : (length == "h" ? 16 : (length == "hh" ? 8 : 64));
      append("ll", static_cast<long long>(extend(take(bits == 64 ? 8 : 4), bits, is("di"))));
    } else if (is("fFeEgGaA")) {
      append("", std::bit_cast<double>(take(8)));
    } else if (kind == 'c') {
      append("", static_cast<int>(take(4)));
    } else if (kind == 'p') {
      append("", reinterpret_cast<void*>(take(8)));
    } else if (kind == 's') {
      append("", caller_.string_at(take(8), precision < 0 ? kMaxStringBytes : precision).c_str());
    } else {
      output_ += kind == '%' ? "%" : format_.substr(start, at_ - start);
    }
  }

  const Caller& caller_;
  std::string format_;
  u64 next_;
  std::size_t at_ = 0;
  s32 used_ = 0;
  std::string output_;
};

void run_printf(Warp& warp, const Instruction& in, const Call& call, unsigned lane) {
  const Caller caller{warp, in, call, lane};
  const s32 result = caller.argument(0) == 0 ? -1 : Printer(caller).print();
  if (!call.results.empty()) std::memcpy(caller.place_of(call.results[0]), &result, sizeof result);
}

void run_failed_assertion(Warp& warp, const Instruction& in, const Call& call, unsigned lane) {
  const Caller caller{warp, in, call, lane};
  warp.fault(CUDA_ERROR_ASSERT, in, lane,
             "assertion `" + caller.string_at(caller.argument(0)) + "` failed at " +
                 caller.string_at(caller.argument(1)) + ":" + std::to_string(caller.argument(2)));
}

}  // namespace

Builtin builtin_named(std::string_view name, const Function& declared) {
  if (name == "vprintf" && !declared.results.empty() &&
      fits({.arguments = {{0, 8}, {0, 8}}, .results = {{0, 4}}}, declared)) {
    return run_printf;
  }
  if (name == "__assertfail" &&
      fits({.arguments = {{0, 8}, {0, 8}, {0, 4}, {0, 8}, {0, 8}}}, declared)) {
    return run_failed_assertion;
  }
  return nullptr;
}

}  // namespace cleat::sim::ptx
