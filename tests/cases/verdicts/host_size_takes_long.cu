#define SIDE 1024
__global__ void product(const float* lhs, const float* rhs, float* made) {
  int u = blockIdx.x * blockDim.x + threadIdx.x, v = blockIdx.y * blockDim.y + threadIdx.y;
  for (int t = 0; t < SIDE; t++) made[v * SIDE + u] += lhs[v * SIDE + t] * rhs[t * SIDE + u];
}
void start(const float* lhs, const float* rhs, float* made) {
  product<<<dim3(SIDE / 16, SIDE / 16), dim3(16, 16)>>>(lhs, rhs, made);
}
