__device__ int plugin_bias = 100;

__device__ int triple_plus_bias(int value) { return 3 * value + plugin_bias; }
