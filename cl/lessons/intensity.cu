// launch: churn<<<1, 32>>>(x = iota(32), y = zeros(32))
#ifndef LAPS
#define LAPS 1
#endif
__global__ void churn(const float4* x, float4* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 v = x[i];
  for (int k = 0; k < LAPS; k++) { // @lap
    v.x = v.x * 0.5f + 1, v.y = v.y * 0.5f + 1;
    v.z = v.z * 0.5f + 1, v.w = v.w * 0.5f + 1;
  }
  y[i] = v;
}
