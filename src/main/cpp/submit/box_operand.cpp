#include "submit/box_operand.hpp"

#include "memory/array_shape.hpp"

namespace cleat::submit {
namespace {

using memory::Box;

std::string rows_text(std::int64_t row_bytes, std::int64_t rows, std::int64_t planes) {
  return (planes == 1 ? "" : std::to_string(planes) + " planes of ") + std::to_string(rows) +
         " rows of " + std::to_string(row_bytes) + " bytes";
}

std::string rows_text(const Box& box) { return rows_text(box.row_bytes, box.rows, box.planes); }

/// From the start of the first of `count` stretches to the end of the last, or SIZE_MAX.
std::size_t extent_of(std::size_t each, std::size_t count, std::size_t pitch, const char* what) {
  if (count > 1 && pitch < each) {
    throw std::invalid_argument("The pitch is " + std::to_string(pitch) + " bytes, and a " + what +
                                " takes " + std::to_string(each) + ", so they would overlap.");
  }
  std::size_t extent = 0;
  const bool overflows = __builtin_mul_overflow(count - 1, pitch, &extent) ||
                         __builtin_add_overflow(extent, each, &extent);
  return overflows ? SIZE_MAX : extent;
}

/// Turns a box of offsets into one of the array's texels.
Box in_array(Box box, const cleat_box& given, const memory::DriverArray& array) {
  const Box whole = array.shape.box(array.raw);
  if (given.has_shape == 0) {
    if (box.start == 0 && box.size() == whole.size()) return whole;
    throw std::invalid_argument("Part of an array is a region, and not a slice.");
  }
  const std::size_t texel = memory::texel_size(array.shape.format);
  if (box.start % texel != 0 || box.row_bytes % texel != 0 ||
      (box.rows > 1 && box.row_pitch != whole.row_pitch) ||
      (box.planes > 1 && box.plane_pitch != whole.plane_pitch) ||
      box.start % whole.row_pitch + box.row_bytes > whole.row_bytes ||
      box.start % whole.plane_pitch / whole.row_pitch + box.rows > whole.rows) {
    throw std::invalid_argument("The box is not a region of the array's texels.");
  }
  return {box.start,       box.row_bytes,     box.rows, box.planes,
          whole.row_pitch, whole.plane_pitch, array.raw};
}

/// The rows of one plane of linear memory can stand for as many rows in several planes.
bool regroup(Box& box, const Box& other) noexcept {
  if (box.array != nullptr || box.planes != 1 || box.row_bytes != other.row_bytes) return false;
  box = {box.start, box.row_bytes, other.rows, other.planes, box.row_pitch};
  return true;
}

std::size_t texel_size_of(const CopySide& side) {
  const memory::DriverArray* array = side.region.array();
  return array == nullptr ? 0 : memory::texel_size(array->shape.format);
}

}  // namespace

Box checked_shape(const cleat_box& box) {
  if (box.has_shape == 0) return {0, std::size_t(box.span.size)};
  if (is_host_span(box.span)) throw std::invalid_argument("A host span cannot have a shape.");
  const auto text = [&] { return rows_text(box.row_bytes, box.rows, box.planes); };
  if (std::min({box.row_bytes, box.rows, box.planes, box.row_pitch, box.plane_pitch}) < 0) {
    throw std::invalid_argument("No count or pitch can be negative: " + text() + ", with pitches " +
                                std::to_string(box.row_pitch) + " and " +
                                std::to_string(box.plane_pitch) + ".");
  }
  if (box.row_bytes == 0 || box.rows == 0 || box.planes == 0) return {};
  const std::size_t plane = extent_of(box.row_bytes, box.rows, box.row_pitch, "row");
  const std::size_t all = extent_of(plane, box.planes, box.plane_pitch, "plane");
  if (std::cmp_greater(all, box.span.size)) {
    throw std::out_of_range(text() + " reach over " +
                            (all == SIZE_MAX ? "2^64" : std::to_string(all)) +
                            " bytes with their gaps, and the buffer has " +
                            std::to_string(box.span.size) + " from their start.");
  }
  Box shape{0, std::size_t(box.row_bytes), std::size_t(box.rows), std::size_t(box.planes)};
  if (box.rows > 1) shape.row_pitch = box.row_pitch;
  shape.plane_pitch = box.planes > 1 ? box.plane_pitch : shape.row_pitch * shape.rows;
  return shape;
}

cleat_box fitted_target(const cleat_box& from, const cleat_box& to) {
  const auto source = std::int64_t(checked_shape(from).size());
  const auto target = std::int64_t(checked_shape(to).size());
  const bool is_exact =
      to.has_shape != 0 || lifetime::kind_of(to.span.buffer) == lifetime::Kind::array;
  if (source > target || (is_exact && source != target)) {
    throw std::invalid_argument(
        "The source has " + std::to_string(source) + " bytes, and the target " +
        (source > target
             ? "only " + std::to_string(target) + "."
             : std::to_string(target) + ". A copy fills all of an array, a region or rows."));
  }
  return is_exact ? to : cleat_plain_box(start_of(to.span, source));
}

CopySide open_side(Operation& operation, const cleat_box& given, memory::Access access) {
  const Operand& span = given.span;
  require_buffer(span);
  if (access == memory::Access::write) refuse_read_only_target(span);
  Box box = checked_shape(given);
  memory::Region& region = operation.use(span.buffer);
  const memory::DriverArray* array = region.array();
  if (array == nullptr) {
    box.start = region.locate(span.offset, span.size);
  } else {
    memory::check_range(span.offset, span.size, region.size);
    box.start = span.offset;
    if (box.size() > 0) box = in_array(box, given, *array);
  }
  if (box.size() > 0)
    operation.order(region, {box.bounds(), access_to(span, access), box.stride()});
  return {region, box, given.has_shape != 0 || array != nullptr};
}

void match_shapes(CopySide& from, CopySide& to) {
  const std::size_t source_texel = texel_size_of(from);
  const std::size_t target_texel = texel_size_of(to);
  if (source_texel != 0 && target_texel != 0 && source_texel != target_texel) {
    throw std::invalid_argument(
        "The source's texels are " + memory::format_name(from.region.array()->shape.format) +
        ", and the target's " + memory::format_name(to.region.array()->shape.format) +
        ". A copy does not convert them.");
  }
  if (!from.has_shape) {
    from.box = to.box.packed_at(from.box.start);
  } else if (!to.has_shape) {
    to.box = from.box.packed_at(to.box.start);
  } else if ((from.box.row_bytes != to.box.row_bytes || from.box.rows != to.box.rows) &&
             !regroup(from.box, to.box) && !regroup(to.box, from.box)) {
    throw std::invalid_argument("The source has " + rows_text(from.box) + ", and the target " +
                                rows_text(to.box) + ".");
  }
}

}  // namespace cleat::submit
