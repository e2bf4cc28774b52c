#ifndef CLEAT_C_MANAGED_H
#define CLEAT_C_MANAGED_H

#include "cleat/c/span.h"

/// Hints about where the pages of managed memory should be. None of them changes a result.

/// Queues a move to the stream's device, or to the host. It cannot be captured.
CLEAT_API cleat_result cleat_stream_prefetch(cleat_handle stream, cleat_span managed, bool to_host);

enum {
  /// Takes back all earlier advice.
  CLEAT_ADVICE_NONE = 0,
  /// Each reader gets a copy of the pages, and a write is slow.
  CLEAT_ADVICE_READ_MOSTLY = 1,
  CLEAT_ADVICE_PREFER_DEVICE = 2,
  CLEAT_ADVICE_PREFER_HOST = 3,
  /// The device reaches the pages wherever they are, without a fault.
  CLEAT_ADVICE_ACCESSED_BY_DEVICE = 4
};

CLEAT_API cleat_result cleat_buffer_advise(cleat_span managed, int32_t advice);

#endif
