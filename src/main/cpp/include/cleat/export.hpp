#pragma once

#if __cplusplus < 202002L
#error "Cleat's headers need C++20. Compile with -std=c++20, in nvcc too."
#endif

/// Marks what libcleat exports.
#define CLEAT_API __attribute__((visibility("default")))
