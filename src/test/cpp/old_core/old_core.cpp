#include <cstdint>

// Every other function of the bridge is missing, as new ones would be from an old core.
extern "C" [[gnu::visibility("default")]] int64_t cleat_bridge_version() { return 0; }
