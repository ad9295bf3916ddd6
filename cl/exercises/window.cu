// launch: window<<<1, 32>>>(x = random(32, 1, 1000))
__global__ void window(int* x) {
  __shared__ int s[32];
  int t = threadIdx.x;
  s[t] = x[t];
  int best = max(s[t], s[(t + 1) % 32]);
  s[t] = best;
  x[t] = max(s[t], s[(t + 2) % 32]);
}
