#pragma once

#include "cudart/status.hpp"

namespace cleat::cudart {

/// Whether this thread is in a host callback, or one is queued in any context. Waiting for the
/// device may then deadlock, because the callback may need a lock that the caller holds.
bool callback_in_the_way();

/// Notes that graphs may hold host nodes from now on. Until then, none is searched for them.
void expect_host_nodes();

}  // namespace cleat::cudart
