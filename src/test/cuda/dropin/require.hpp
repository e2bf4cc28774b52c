#pragma once

#include <unistd.h>

#include <cstdio>

/// Ends the process at once, since a check may fail inside an exit handler.
inline void require_equal(long long found, long long wanted, const char* text) {
  if (found == wanted) return;
  std::fprintf(stderr, "%s gave %lld, not %lld\n", text, found, wanted);
  _exit(1);
}

#define REQUIRE_EQUAL(expression, wanted) require_equal(expression, wanted, #expression)
#define REQUIRE_OK(call) require_equal(call, 0, #call)
