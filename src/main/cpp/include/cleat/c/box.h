#ifndef CLEAT_C_BOX_H
#define CLEAT_C_BOX_H

#include "cleat/c/span.h"

/// Planes of rows within a span, which starts where the first row does. In an array, offsets and
/// pitches are those of its texels laid end to end. Make one with the functions below.
typedef struct cleat_box {
  cleat_span span;
  int64_t row_bytes;
  int64_t rows;
  int64_t planes;
  /// From the start of one row to the next, and of one plane to the next.
  int64_t row_pitch;
  int64_t plane_pitch;
  /// 0 for a plain span, which takes the shape of the copy's other side.
  int64_t has_shape;
} cleat_box;

static inline cleat_box cleat_plain_box(cleat_span span) {
  const cleat_box box = {span, span.size, 1, 1, span.size, span.size, 0};
  return box;
}

static inline cleat_box cleat_planes_box(cleat_span span, int64_t row_bytes, int64_t rows,
                                         int64_t row_pitch, int64_t planes, int64_t plane_pitch) {
  const cleat_box box = {span, row_bytes, rows, planes, row_pitch, plane_pitch, 1};
  return box;
}

static inline cleat_box cleat_rows_box(cleat_span span, int64_t row_bytes, int64_t rows,
                                       int64_t row_pitch) {
  return cleat_planes_box(span, row_bytes, rows, row_pitch, 1, 0);
}

/// Checks that the rows lie within the span, and do not overlap. Returns the bytes in them.
CLEAT_API cleat_result cleat_box_size(const cleat_box* box);

/// Copies all of `from`. A target with a shape must have just as many bytes, and the same shape if
/// the source has one. When this returns, a cleat_host_span has been read or written.
CLEAT_API cleat_result cleat_stream_copy_box(cleat_handle stream, const cleat_box* from,
                                             const cleat_box* to);

#endif
