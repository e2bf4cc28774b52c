struct Particle {
  float position;
  float speed;
};

extern "C" __global__ void advance(Particle* particles, int count, float seconds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) particles[i].position += particles[i].speed * seconds;
}
