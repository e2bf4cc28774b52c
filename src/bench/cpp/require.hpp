#pragma once

#include <cstdio>
#include <cstdlib>
#include <source_location>

inline void require(bool holds, const char* complaint,
                    std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: %s\n", place.file_name(), static_cast<unsigned>(place.line()),
               complaint);
  std::exit(1);
}
