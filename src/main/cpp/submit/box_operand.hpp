#pragma once

#include "cleat/c/box.h"
#include "memory/box.hpp"
#include "submit/operation.hpp"

/// The sides of a copy, as the C interface gives them.
namespace cleat::submit {

/// The box's shape, starting at 0. Throws unless its rows lie apart, and within its span.
memory::Box checked_shape(const cleat_box& box);

/// Cuts a plain target down to the source's size. Throws std::invalid_argument if the target is
/// smaller, or has a shape and another size.
cleat_box fitted_target(const cleat_box& from, const cleat_box& to);

struct CopySide {
  memory::Region& region;
  memory::Box box;
  bool has_shape;
};

/// As Operation::open(), in any context.
CopySide open_side(Operation& operation, const cleat_box& box, memory::Access access);

/// Gives two sides of one size one shape, or throws std::invalid_argument.
void match_shapes(CopySide& from, CopySide& to);

}  // namespace cleat::submit
