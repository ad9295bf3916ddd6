// launch: reread<<<1, 32>>>(x = zeros(32), y = zeros(32), laps = 1)
#ifndef KIB
#define KIB 64
#endif
__global__ void reread(const float4* x, float* y, int laps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, window = KIB * 1024 / 16;
  float sum = 0;
  for (unsigned k = 0; k < laps; k++) {
    float4 v = x[(i + k * 3204352) % window]; // @load
    sum += v.x + v.y + v.z + v.w;
  }
  y[i] = sum;
}
