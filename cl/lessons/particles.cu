// launch: particles<<<1, 32>>>(p = zeros(32), out = zeros(32))
typedef struct { float x, y, z, mass; } Particle;
__global__ void particles(Particle* p, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float m = p[i].mass; // @load
  out[i] = m;
}
