#include <algorithm>

#include "sim/ptx/builder.hpp"

// Integer and bit instructions. Sources arrive extended to 64 bits, and results are cut to size.
namespace cleat::sim::ptx {
namespace {

__extension__ using u128 = unsigned __int128;
__extension__ using s128 = __int128;

s128 number(const Instruction& in, u64 value) {
  return in.type.is_signed() ? s128{static_cast<s64>(value)} : s128{value};
}

u64 low_bits(u64 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }
u64 saturated(u64 value) { return std::clamp<s64>(static_cast<s64>(value), INT32_MIN, INT32_MAX); }

u64 high_product(const Instruction& in, const Sources& x) {
  return static_cast<u128>(number(in, x.a)) * static_cast<u128>(number(in, x.b)) >> in.type.bits;
}

u64 product24(const Instruction& in, const Sources& x) {
  return extend(x.a, 24, in.type.is_signed()) * extend(x.b, 24, in.type.is_signed());
}

u64 high_product24(const Instruction& in, const Sources& x) {
  return extend(product24(in, x) >> 16, 32, in.type.is_signed());
}

u64 reversed(u64 value, unsigned bits) {
  u64 result = 0;
  for (unsigned bit = 0; bit < bits; ++bit) result = result << 1 | (value >> bit & 1);
  return result;
}

/// The position of the highest bit that differs from the sign, or all ones.
u64 highest_bit(const Instruction& in, u64 value) {
  return static_cast<u64>(std::bit_width(number(in, value) < 0 ? ~value : value)) - 1;
}

u64 extract_field(const Instruction& in, const Sources& x) {
  const u64 start = x.b & 0xff;
  const u64 length = x.c & 0xff;
  if (length == 0) return 0;
  // The source is extended already, so bits beyond its top are its sign.
  const auto shifted = static_cast<u64>(number(in, x.a) >> std::min<u64>(start, 64));
  return extend(shifted, std::min<u64>(length, 64), in.type.is_signed());
}

u64 insert_field(const Instruction& /*in*/, const Sources& x) {
  const u64 start = x.c & 0xff;
  if (start >= 64) return x.b;
  const u64 field = low_bits(x.d & 0xff) << start;
  return (x.b & ~field) | (x.a << start & field);
}

/// Each digit of `selectors` picks one of the eight bytes of b:a, or with its top bit that sign.
u64 permute(const Sources& x, u64 selectors) {
  const u64 bytes = x.b << 32 | x.a;
  u64 result = 0;
  for (unsigned at = 0; at < 4; ++at) {
    const u64 selector = selectors >> (4 * at);
    const u64 byte = bytes >> (8 * (selector & 7)) & 0xff;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << (8 * at);
  }
  return result;
}

/// `choices` holds four sets of selectors, the one for c = 0 lowest.
u64 permute_by_mode(const Sources& x, u64 choices) {
  return permute(x, choices >> (16 * (x.c & 3)));
}

u64 lookup_logic(const Instruction& /*in*/, const Sources& x) {
  u64 result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if ((x.d >> row & 1) == 0) continue;
    result |= ((row & 4) != 0 ? x.a : ~x.a) & ((row & 2) != 0 ? x.b : ~x.b) &
              ((row & 1) != 0 ? x.c : ~x.c);
  }
  return result;
}

u64 find_nth_set(const Instruction& /*in*/, const Sources& x) {
  const auto offset = static_cast<s64>(static_cast<s32>(x.c));
  if (offset == 0) return x.b < 32 && (x.a >> x.b & 1) != 0 ? x.b : ~u64{0};
  s64 left = std::abs(offset);
  for (u64 bit = x.b; bit < 32; bit += offset > 0 ? 1 : ~u64{0}) {
    if ((x.a >> bit & 1) != 0 && --left == 0) return bit;
  }
  return ~u64{0};
}

/// Multiplies `count` parts of a by as many bytes of b, starting with byte `first`, and adds c.
u64 dot_product(const Instruction& in, const Sources& x, unsigned count, unsigned first) {
  u64 sum = x.c;
  for (unsigned at = 0; at < count; ++at) {
    sum += extend(x.a >> (32 / count * at), 32 / count, in.type.is_signed()) *
           extend(x.b >> (8 * (first + at)), 8, in.source_type.is_signed());
  }
  return sum;
}

u64 extend_to(const Instruction& in, u64 value, u64 bits) {
  return bits == 0 ? 0 : extend(value, bits, in.type.is_signed());
}

struct IntegerOperation {
  std::string_view name;
  /// A letter for each operand: the opcode's type, twice that width, or 32 bits unsigned.
  std::string_view operands;
  Scalar value;
};

#define CLEAT_INTEGER(name, operands, value) \
  {name, operands,                           \
   []([[maybe_unused]] const Instruction& in, const Sources& x) -> u64 { return value; }}
constexpr IntegerOperation kIntegerOperations[] = {
    CLEAT_INTEGER("add", "ttt", x.a + x.b),
    CLEAT_INTEGER("sub", "ttt", x.a - x.b),
    CLEAT_INTEGER("add.sat", "ttt", saturated(x.a + x.b)),
    CLEAT_INTEGER("sub.sat", "ttt", saturated(x.a - x.b)),
    CLEAT_INTEGER("mul.lo", "ttt", (x.a * x.b)),
    {"mul.hi", "ttt", high_product},
    CLEAT_INTEGER("mul.wide", "wtt", (x.a * x.b)),
    CLEAT_INTEGER("mad.lo", "tttt", (x.a * x.b + x.c)),
    CLEAT_INTEGER("mad.hi", "tttt", high_product(in, x) + x.c),
    CLEAT_INTEGER("mad.hi.sat", "tttt", saturated(high_product(in, x) + x.c)),
    CLEAT_INTEGER("mad.wide", "wttw", (x.a * x.b + x.c)),
    {"mul24.lo", "ttt", product24},
    {"mul24.hi", "ttt", high_product24},
    CLEAT_INTEGER("mad24.lo", "tttt", product24(in, x) + x.c),
    CLEAT_INTEGER("mad24.hi", "tttt", high_product24(in, x) + x.c),
    CLEAT_INTEGER("mad24.hi.sat", "tttt", saturated(high_product24(in, x) + x.c)),
    CLEAT_INTEGER("sad", "tttt", x.c + (number(in, x.a) < number(in, x.b) ? x.b - x.a : x.a - x.b)),
    // PTX leaves division by zero open, and never faults on it.
    CLEAT_INTEGER("div", "ttt", x.b == 0 ? -1 : number(in, x.a) / number(in, x.b)),
    CLEAT_INTEGER("rem", "ttt", x.b == 0 ? -1 : number(in, x.a) % number(in, x.b)),
    CLEAT_INTEGER("abs", "tt", number(in, x.a) < 0 ? 0 - x.a : x.a),
    CLEAT_INTEGER("neg", "tt", 0 - x.a),
    CLEAT_INTEGER("min", "ttt", std::min(number(in, x.a), number(in, x.b))),
    CLEAT_INTEGER("max", "ttt", std::max(number(in, x.a), number(in, x.b))),
    CLEAT_INTEGER("min.relu", "ttt", std::max(std::min(number(in, x.a), number(in, x.b)), s128{0})),
    CLEAT_INTEGER("max.relu", "ttt", std::max({number(in, x.a), number(in, x.b), s128{0}})),
    CLEAT_INTEGER("and", "ttt", (x.a & x.b)),
    CLEAT_INTEGER("or", "ttt", x.a | x.b),
    CLEAT_INTEGER("xor", "ttt", x.a ^ x.b),
    CLEAT_INTEGER("not", "tt", ~x.a),
    CLEAT_INTEGER("cnot", "tt", x.a == 0 ? 1 : 0),
    {"lop3", "ttttu", lookup_logic},
    CLEAT_INTEGER("shl", "ttu", x.b >= 64 ? 0 : x.a << x.b),
    CLEAT_INTEGER("shr", "ttu", number(in, x.a) >> std::min<u64>(x.b, 64)),
    CLEAT_INTEGER("shf.l.wrap", "uuuu", (x.b << 32 | x.a) << (x.c & 31) >> 32),
    CLEAT_INTEGER("shf.r.wrap", "uuuu", (x.b << 32 | x.a) >> (x.c & 31)),
    CLEAT_INTEGER("shf.l.clamp", "uuuu", (x.b << 32 | x.a) << std::min<u64>(x.c, 32) >> 32),
    CLEAT_INTEGER("shf.r.clamp", "uuuu", (x.b << 32 | x.a) >> std::min<u64>(x.c, 32)),
    CLEAT_INTEGER("popc", "ut", std::popcount(x.a)),
    CLEAT_INTEGER("clz", "ut", in.type.bits - std::bit_width(x.a)),
    CLEAT_INTEGER("brev", "tt", reversed(x.a, in.type.bits)),
    CLEAT_INTEGER("bfind", "ut", highest_bit(in, x.a)),
    CLEAT_INTEGER(
        "bfind.shiftamt", "ut",
        highest_bit(in, x.a) == ~u64{0} ? ~u64{0} : in.type.bits - 1 - highest_bit(in, x.a)),
    {"fns", "uuuu", find_nth_set},
    {"bfe", "ttuu", extract_field},
    {"bfi", "tttuu", insert_field},
    CLEAT_INTEGER("bmsk.wrap", "uuu", low_bits(x.b & 31) << (x.a & 31)),
    CLEAT_INTEGER("bmsk.clamp", "uuu", x.a >= 32 ? 0 : low_bits(x.b) << x.a),
    CLEAT_INTEGER("szext.wrap", "ttu", extend_to(in, x.a, x.b & 31)),
    CLEAT_INTEGER("szext.clamp", "ttu", extend_to(in, x.a, std::min<u64>(x.b, 32))),
    CLEAT_INTEGER("prmt", "uuuu", permute(x, x.c)),
    CLEAT_INTEGER("prmt.f4e", "uuuu", permute_by_mode(x, 0x6543'5432'4321'3210)),
    CLEAT_INTEGER("prmt.b4e", "uuuu", permute_by_mode(x, 0x0123'7012'6701'5670)),
    CLEAT_INTEGER("prmt.rc8", "uuuu", permute_by_mode(x, 0x3333'2222'1111'0000)),
    CLEAT_INTEGER("prmt.ecl", "uuuu", permute_by_mode(x, 0x3333'3222'3211'3210)),
    CLEAT_INTEGER("prmt.ecr", "uuuu", permute_by_mode(x, 0x3210'2210'1110'0000)),
    CLEAT_INTEGER("prmt.rc16", "uuuu", permute_by_mode(x, 0x3232'1010'3232'1010)),
    CLEAT_INTEGER("dp4a", "uuuu", dot_product(in, x, 4, 0)),
    CLEAT_INTEGER("dp2a.lo", "uuuu", dot_product(in, x, 2, 0)),
    CLEAT_INTEGER("dp2a.hi", "uuuu", dot_product(in, x, 2, 2)),
};
#undef CLEAT_INTEGER

/// a + b + carry, shifted down by `offset` to get the new carry. With `mode` set it subtracts by
/// adding the complement, so the flag means "no borrow". nvcc's 128-bit division depends on that.
u64 carrying_sum(const Instruction& in, const Sources& x) {
  return (u128{x.a} + (in.mode != 0 ? x.b ^ low_bits(in.operands[2].bits) : x.b) + x.c) >>
         in.offset;
}

void decode_carrying(Builder& builder, bool sets_carry) {
  Opcode& opcode = builder.opcode();
  const std::string_view name = opcode.name();
  const Type type = opcode.type();
  const Type plain{Type::kUnsigned, type.bits};
  const bool multiplies = name.starts_with("mad");
  builder.expect_terms(multiplies ? 4 : 3);
  const Operand addend = builder.source(multiplies ? 3 : 2, plain);
  Operand first;
  if (multiplies) {
    const std::optional<unsigned> half = opcode.take_one({"lo", "hi"});
    if (!half) throw Unsupported{};
    const Scalar low_product = [](const Instruction&, const Sources& x) { return x.a * x.b; };
    first = builder.temporary(plain);
    builder
        .compute(*half == 0 ? low_product : high_product,
                 {first, builder.source(1, type), builder.source(2, type)})
        .type = type;
  } else {
    first = builder.source(1, plain);
  }
  const Operand carry = name.ends_with('c')
                            ? builder.carry_flag()
                            : builder.constant(name == "sub" ? 1 : 0, kPredicateType);
  const auto add = [&](Operand to, unsigned shift) {
    Instruction& in = builder.compute(carrying_sum, {to, first, addend, carry});
    in.mode = name.starts_with("sub") ? 1 : 0;
    in.offset = shift;
  };
  const Operand sum = builder.temporary(plain);
  add(sum, 0);
  if (sets_carry) add(builder.carry_flag(), type.bits);
  builder.copy(builder.destination(0, plain), sum);
}

}  // namespace

bool decode_integer(Builder& builder) {
  Opcode& opcode = builder.opcode();
  const std::string_view name = opcode.name();
  const bool sets_carry = listed("add sub mad addc subc madc", name) && opcode.take("cc");
  if (sets_carry || listed("addc subc madc", name)) {
    decode_carrying(builder, sets_carry);
    return true;
  }
  const std::string key = opcode.take_rest();
  bool known_name = false;
  for (const IntegerOperation& operation : kIntegerOperations) {
    known_name = known_name || operation.name.substr(0, operation.name.find('.')) == name;
    if (operation.name != key) continue;
    Instruction in{.scalar = operation.value, .type = opcode.type()};
    in.source_type = opcode.type(opcode.type_count() - 1);
    const Type doubled{in.type.kind, static_cast<std::uint8_t>(in.type.bits * 2)};
    if (in.type.is_float() || (operation.operands[0] == 'w' && doubled.bits > 64)) break;
    builder.expect_terms(operation.operands.size());
    for (std::size_t at = 0; at < operation.operands.size(); ++at) {
      const char letter = operation.operands[at];
      const Type type = letter == 't' ? in.type : (letter == 'w' ? doubled : kU32);
      in.operands[at] = at == 0 ? builder.destination(at, type) : builder.source(at, type);
    }
    builder.compute_statement(in);
    return true;
  }
  if (known_name) throw Unsupported{};
  return false;
}

}  // namespace cleat::sim::ptx
