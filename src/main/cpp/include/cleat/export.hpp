#pragma once

/// Marks what libcleat exports.
#define CLEAT_API __attribute__((visibility("default")))
