#include "instructions.hpp"

#include <cmath>
#include <map>
#include <random>
#include <sstream>

#include "sim/ptx/numbers.hpp"

namespace cleat::varied {
namespace {

using sim::ptx::extend;
using sim::ptx::to_real;
using sim::ptx::Type;
using sim::ptx::u64;

constexpr unsigned kEdges = 64;

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

void expand(const std::string& pattern, std::vector<std::string>& opcodes) {
  const std::size_t open = pattern.find('{');
  if (open == std::string::npos) {
    opcodes.push_back(pattern);
    return;
  }
  const std::size_t close = pattern.find('}');
  for (const std::string& choice : split(pattern.substr(open + 1, close - open - 1), ',')) {
    expand(pattern.substr(0, open) + choice + pattern.substr(close + 1), opcodes);
  }
}

Type type_of(const std::string& name) { return *sim::ptx::type_named(name == "n" ? "u32" : name); }

std::vector<std::string> operand_types(const std::string& opcode, std::string_view operands) {
  std::vector<std::string> own = split(opcode, '.');
  std::erase_if(own, [](const std::string& part) { return !sim::ptx::type_named(part); });
  std::vector<std::string> types = split(operands, ' ');
  for (std::string& type : types) {
    if (type == "F") type = own.front();
    if (type == "L") type = own.back();
    if (type == "W") type = own.back()[0] + std::to_string(2 * type_of(own.back()).bits);
  }
  return types;
}

/// Zeros, subnormals, infinities, a NaN, ties, and the neighbours of each integer type's limits.
Words float_edges(Type type) {
  const unsigned fraction =
      type.bits == 64 ? 52 : (type.bits == 32 ? 23 : (type.kind == Type::kFloat ? 10 : 7));
  const u64 unit = u64{1} << fraction;
  const u64 infinity = (sim::ptx::sign_bit(type) - 1) / unit * unit;
  const u64 one = infinity / 2 / unit * unit;
  Words edges{0,
              1,
              unit - 1,
              unit,
              unit + 1,
              infinity - 1,
              infinity,
              infinity + unit / 2,
              one,
              one - 1,
              one + 1,
              one - unit,
              one + unit / 2,
              one + unit + unit / 4};
  for (const u64 exponent : {7, 8, 15, 16, 24, 31, 32, 63, 64}) {
    edges.push_back(std::min(one + exponent * unit, infinity - unit));
    edges.push_back(edges.back() - 1);
  }
  for (std::size_t at = 0; at < kEdges / 2; ++at)
    edges.push_back(edges[at] | sim::ptx::sign_bit(type));
  return edges;
}

Words integer_edges(Type type) {
  Words edges{0, 3, 5, 7, 10, 100, 0x5555555555555555, 0x0123456789abcdef};
  for (const unsigned bit : {1U, 7U, 8U, 15U, 16U, 24U, 31U, type.bits - 1U}) {
    for (const u64 step : {0, 1, 2}) edges.push_back((u64{1} << bit) + step - 1);
  }
  for (std::size_t at = 0; at < kEdges / 2; ++at) edges.push_back(~edges[at]);
  return edges;
}

/// The edge values of a type, followed by random ones. Floats are mostly of similar sizes.
const Words& values_of(const std::string& name) {
  static std::map<std::string, Words> known;
  Words& values = known[name];
  if (!values.empty()) return values;
  const Type type = type_of(name).element();
  values = type.is_float() ? float_edges(type) : integer_edges(type);
  std::mt19937_64 random(type.bits);
  const u64 one = values[8];
  while (values.size() < Trial::kThreads) {
    const u64 bits = random();
    const u64 near_one = (one + (bits >> (64 - type.bits + 4)) - one / 8) | (bits & 1)
                                                                                << (type.bits - 1);
    const bool plain = values.size() % 3 == 0;
    values.push_back(plain ? bits : (type.is_float() ? near_one : bits >> random() % 64));
  }
  for (u64& value : values) value = extend(value, type.bits, false);
  if (name == "n") {
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (at % 8 != 7) values[at] = at < kEdges ? at * 9 / 8 : random() % 72;
    }
    values[1] = 32;
    values[2] = 1;
    values[3] = 31;
  } else if (type_of(name).pair) {
    for (std::size_t at = 0; at < values.size(); ++at) {
      values[at] |= (values[at < kEdges ? at * 5 % kEdges : at - 1] & 0xffff) << 16;
    }
  }
  return values;
}

/// Every pair of edge values comes first, and then random ones.
Words input_for(const Family& family, const std::vector<std::string>& types) {
  Words input(4 * Trial::kThreads);
  for (std::size_t source = 0; source + 1 < types.size(); ++source) {
    const Words& values = values_of(types[source + 1]);
    const Type type = type_of(types[source + 1]);
    for (std::size_t thread = 0; thread < Trial::kThreads; ++thread) {
      const std::size_t mixed = thread * 2654435761 * (2 * source + 1) >> 11;
      const std::size_t edge =
          (source == 0 ? thread : (source == 1 ? thread / kEdges : mixed)) % kEdges;
      const bool edges = types.size() > 2 && thread < kEdges * kEdges;
      u64 value = values[edges ? edge : (types.size() == 2 ? thread : mixed % values.size())];
      if (family.range != 0 && std::abs(to_real(value, type)) > family.range) value = 0;
      input[4 * thread + source] = value;
    }
  }
  return input;
}

std::string kernel_for(const Family& family, const Trial& trial) {
  std::ostringstream ptx;
  ptx << ".visible .entry " << trial.kernel << R"((.param .u64 in, .param .u64 out) {
    .reg .pred %p, %q; .reg .b32 %x, %y; .reg .b64 %from, %cell;
    mov.u32 %x, %ctaid.x; mov.u32 %y, %tid.x; mad.lo.u32 %x, %x, 128, %y;
    ld.param.u64 %from, [in]; mad.wide.u32 %from, %x, 32, %from;
    ld.param.u64 %cell, [out]; mad.wide.u32 %cell, %x, 8, %cell;
  )";
  std::string plain_body = "OP";
  for (std::size_t at = 0; at < trial.types.size(); ++at) {
    const unsigned bits = type_of(trial.types[at]).bits;
    const std::string name = std::string("%") + "rabcd"[at];
    plain_body += (at == 0 ? " " : ", ") + name;
    ptx << ".reg ." << (bits == 1 ? "pred" : "b" + std::to_string(std::max(bits, 16U))) << ' '
        << name << ";\n";
    if (at == 0) continue;
    ptx << "ld.b" << (bits == 1 ? 32 : std::max(bits, 16U)) << ' ' << (bits == 1 ? "%x" : name)
        << ", [%from+" << 8 * (at - 1) << "];\n";
    if (bits == 1) ptx << "setp.ne.u32 " << name << ", %x, 0;\n";
  }
  std::string body = family.body.empty() ? plain_body + ";" : std::string(family.body);
  for (std::size_t at = 0; (at = body.find("OP")) != std::string::npos;)
    body.replace(at, 2, trial.opcode);
  const unsigned bits = type_of(trial.types[0]).bits;
  ptx << body << '\n'
      << (bits == 1 ? "selp.u32 %x, 1, 0, %r; st.b32 [%cell], %x;"
                    : "st.b" + std::to_string(bits) + " [%cell], %r;")
      << "\nret;\n}\n";
  return ptx.str();
}

u64 with_one_nan(u64 bits, Type type) {
  if (type.pair) {
    return with_one_nan(bits & 0xffff, type.element()) | with_one_nan(bits >> 16, type.element())
                                                             << 16;
  }
  return type.is_float() && std::isnan(to_real(bits, type)) ? sim::ptx::sign_bit(type) - 1 : bits;
}

}  // namespace

Trials trials_of(const Family& family) {
  std::vector<std::string> opcodes;
  for (const std::string& pattern : split(family.opcodes, ' ')) expand(pattern, opcodes);
  Trials trials{".version 8.3\n.target sm_90\n.address_size 64\n"};
  for (const std::string& opcode : opcodes) {
    Trial trial{opcode, "k" + std::to_string(trials.each.size()),
                operand_types(opcode, family.operands)};
    const bool same = !trials.each.empty() && trials.each.back().types == trial.types;
    trial.input = same ? trials.each.back().input : input_for(family, trial.types);
    trials.ptx += kernel_for(family, trial);
    trials.each.push_back(std::move(trial));
  }
  return trials;
}

std::string differences(const Family& family, const Trial& trial, const Words& expected,
                        const Words& actual) {
  if (expected == actual) return "";
  const Type type = type_of(trial.types[0]);
  std::ostringstream report;
  std::size_t count = 0;
  for (std::size_t thread = 0; thread < expected.size(); ++thread) {
    if (with_one_nan(expected[thread], type) == with_one_nan(actual[thread], type)) continue;
    if (family.relative_error != 0) {
      const double wanted = to_real(expected[thread], type);
      const double error = std::abs(to_real(actual[thread], type) - wanted);
      if (std::isfinite(wanted) &&
          error <= family.absolute_error + family.relative_error * std::abs(wanted))
        continue;
    }
    if (++count > 4) continue;
    report << '\n' << trial.opcode << std::hex;
    for (std::size_t at = 1; at < trial.types.size(); ++at)
      report << ' ' << trial.input[4 * thread + at - 1];
    report << " gives " << actual[thread] << ", not " << expected[thread] << std::dec;
  }
  if (count > 4) report << " (" << count << " in all)";
  return report.str();
}

u64 add_to_digest(u64 digest, const Trial& trial, const Words& results) {
  const Type type = type_of(trial.types[0]);
  for (const u64 result : results) {
    digest = std::rotl(digest ^ with_one_nan(result, type), 29) * 0x9e3779b97f4a7c15 + 1;
  }
  return digest;
}

}  // namespace cleat::varied
