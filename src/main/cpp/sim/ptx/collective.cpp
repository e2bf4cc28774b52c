#include <algorithm>

#include "sim/ptx/builder.hpp"
#include "sim/ptx/warp.hpp"

// Warp-wide instructions. Their operands are: result, predicate result, value, b, c, member mask.
namespace cleat::sim::ptx {
namespace {

/// A lane's own segment of the warp ends at `limit`, and beyond it the lane keeps its own value.
template <class Choose>
u64 shuffle(Exchange& x, bool upward, Choose choose) {
  const auto lane = static_cast<int>(x.lane);
  const auto segment = static_cast<int>(x.c >> 8 & 31);
  const int limit = (lane & segment) | (static_cast<int>(x.c & 31) & ~segment);
  const int from = choose(lane, static_cast<int>(x.b & 31), segment);
  x.predicate = upward ? from >= limit : from <= limit;
  return x.values[x.predicate ? from : lane];
}

Mask members_with(const Exchange& x, u64 value) {
  Mask found = 0;
  each_lane(x.members, [&](unsigned lane) { found |= Mask{x.values[lane] == value} << lane; });
  return found;
}

/// The values have 32 bits and were extended as their type says, so one order serves both signs.
template <class Combine>
u64 reduce(const Exchange& x, Combine combine) {
  auto total = static_cast<s64>(x.values[x.lane]);
  each_lane(x.members & ~(Mask{1} << x.lane),
            [&](unsigned lane) { total = combine(total, static_cast<s64>(x.values[lane])); });
  return total;
}

struct Collective {
  std::string_view name;
  u64 (*result)(Exchange&);
};

constexpr Collective kCollectives[] = {
    {"shfl.up",
     [](Exchange& x) { return shuffle(x, true, [](int i, int b, int) { return i - b; }); }},
    {"shfl.down",
     [](Exchange& x) { return shuffle(x, false, [](int i, int b, int) { return i + b; }); }},
    {"shfl.bfly",
     [](Exchange& x) { return shuffle(x, false, [](int i, int b, int) { return i ^ b; }); }},
    {"shfl.idx",
     [](Exchange& x) {
       return shuffle(x, false, [](int i, int b, int s) { return (i & s) | (b & ~s); });
     }},
    {"vote.all", [](Exchange& x) -> u64 { return members_with(x, 0) == 0; }},
    {"vote.any", [](Exchange& x) -> u64 { return members_with(x, 1) != 0; }},
    {"vote.uni", [](Exchange& x) -> u64 { return members_with(x, x.values[x.lane]) == x.members; }},
    {"vote.ballot", [](Exchange& x) -> u64 { return members_with(x, 1); }},
    {"match.any", [](Exchange& x) -> u64 { return members_with(x, x.values[x.lane]); }},
    {"match.all",
     [](Exchange& x) -> u64 {
       x.predicate = members_with(x, x.values[x.lane]) == x.members;
       return x.predicate ? x.members : 0;
     }},
    {"redux.add", [](Exchange& x) { return reduce(x, [](s64 a, s64 b) { return a + b; }); }},
    {"redux.min",
     [](Exchange& x) { return reduce(x, [](s64 a, s64 b) { return std::min(a, b); }); }},
    {"redux.max",
     [](Exchange& x) { return reduce(x, [](s64 a, s64 b) { return std::max(a, b); }); }},
    {"redux.and", [](Exchange& x) { return reduce(x, [](s64 a, s64 b) { return a & b; }); }},
    {"redux.or", [](Exchange& x) { return reduce(x, [](s64 a, s64 b) { return a | b; }); }},
    {"redux.xor", [](Exchange& x) { return reduce(x, [](s64 a, s64 b) { return a ^ b; }); }},
    {"elect",
     [](Exchange& x) -> u64 {
       const unsigned leader = std::countr_zero(x.members);
       x.predicate = x.lane == leader;
       return leader;
     }},
};

void run_active_mask(Warp& warp, const Instruction& in, Mask lanes) {
  warp.fill(in.operands[0], lanes, lanes);
}

}  // namespace

u64 exchange_result(const Instruction& in, Exchange& exchange) {
  return kCollectives[in.mode].result(exchange);
}

bool decode_collective(Builder& builder) {
  Opcode& opcode = builder.opcode();
  const std::string_view name = opcode.name();
  if (name == "activemask") {
    builder.expect_terms(1);
    builder.emit(run_active_mask, {builder.destination(0, kU32)});
    return true;
  }
  if (!listed("shfl vote match redux elect", name)) return false;
  if (!opcode.take("sync")) throw Unsupported{};
  const std::string key = opcode.take_rest();
  const auto* found = std::find_if(std::begin(kCollectives), std::end(kCollectives),
                                   [&](const Collective& known) { return known.name == key; });
  const Type type = name == "elect" ? kU32 : opcode.type();
  if (found == std::end(kCollectives) || type.is_float() || (name == "redux" && type.bits != 32)) {
    throw Unsupported{};
  }
  const std::size_t sources = name == "shfl" ? 3 : (name == "elect" ? 0 : 1);
  builder.expect_terms(sources + 2);
  Instruction in{.flow = Flow::kCollective,
                 .mode = static_cast<std::uint8_t>(found - kCollectives)};
  const Term& result = builder.term(0);
  const bool paired = result.items.size() == 2;
  in.operands[0] =
      builder.destination(paired ? result.items[0] : result, name == "match" ? kU32 : type);
  if (paired) in.operands[1] = builder.destination(result.items[1], kPredicateType);
  for (std::size_t at = 0; at < sources; ++at) {
    in.operands[2 + at] = builder.source(1 + at, name == "vote" ? kPredicateType : type);
  }
  in.operands[5] = builder.source(sources + 1, kU32);
  builder.emit(in);
  return true;
}

}  // namespace cleat::sim::ptx
