// launch: particles<<<1, 32>>>(p = zeros(32), out = zeros(32))
typedef struct { float x, y, z, mass; } Particle;
kernel void particles(global Particle* p, global float* out) {
  int i = get_global_id(0);
  float m = p[i].mass; // @load
  out[i] = m;
}
