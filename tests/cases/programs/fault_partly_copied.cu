// The copy counts elements, so three quarters of the input never arrive.
#include <cstdio>

__global__ void twice(float* x) { x[threadIdx.x] *= 2; } // finding: uninitialized

int main() {
    float host[64] = {}, *x;
    cudaMalloc(&x, sizeof host); // finding: uninitialized
    cudaMemcpy(x, host, 64, cudaMemcpyHostToDevice);
    for (int pass = 0; pass < 5; pass++) twice<<<1, 64>>>(x);
}
