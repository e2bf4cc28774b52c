// Has NVIDIA's runtime and the drop-in take turns at the short calls in one process. Two processes
// differ by more than the target allows.
// Usage: turns CALLS_FOR_NVIDIA DROP_IN CALLS_FOR_DROP_IN, which are the paths of libraries.
#include <dlfcn.h>

#include <array>

#include "calls.hpp"
#include "require.hpp"

namespace {

constexpr int kGames = 8;
constexpr int kRounds = 10;

struct Side {
  const char* name;
  decltype(&with_calls) lend;
};

void* load(const char* path, int scope) {
  void* library = dlopen(path, RTLD_NOW | scope);
  if (library == nullptr) require(false, dlerror());
  return library;
}

Side load_side(const char* name, const char* path) {
  void* function = dlsym(load(path, RTLD_LOCAL), "with_calls");
  require(function != nullptr, "the library has no with_calls");
  return {name, reinterpret_cast<decltype(&with_calls)>(function)};
}

void require_binding(const Side& side, const void* get_device) {
  side.lend([&](const Calls& calls) {
    require(calls.get_device == get_device, "the calls are bound to the wrong library");
    for (const Call& call : calls.each) call.time();
  });
}

void play(const std::array<Side, 2>& sides, const std::array<const Calls*, 2>& calls) {
  for (std::size_t index = 0; index < calls[0]->each.size(); ++index) {
    for (int turn = -2; turn < 2 * kRounds; ++turn) {
      const Call& call = calls[turn & 1]->each[index];
      const double nanos = call.time();
      if (turn >= 0)
        std::printf("figure\t%s\t%s\t%.1f\n", call.figure, sides[turn & 1].name, nanos);
    }
  }
}

}  // namespace

int main(int count, char** arguments) {
  require(count == 4, "usage: turns CALLS_FOR_NVIDIA DROP_IN CALLS_FOR_DROP_IN");
  // The first copy is bound at once, to the library that it names. The second finds the drop-in
  // ahead of that, as under `cleat run`.
  const Side nvidia = load_side("nvidia", arguments[1]);
  require_binding(nvidia, dlsym(load("libcudart.so.13", RTLD_LOCAL), "cudaGetDevice"));
  void* library = load(arguments[2], RTLD_GLOBAL);
  const Side drop_in = load_side("drop-in", arguments[3]);
  require_binding(drop_in, dlsym(library, "cudaGetDevice"));

  std::array sides{nvidia, drop_in};
  for (int game = 0; game < kGames; ++game) {
    sides[0].lend([&](const Calls& first) {
      sides[1].lend([&](const Calls& second) { play(sides, {&first, &second}); });
    });
    std::swap(sides[0], sides[1]);
  }
}
