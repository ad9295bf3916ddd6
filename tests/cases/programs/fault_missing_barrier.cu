// The same race in every launch is one finding.
#include <cstdio>

__global__ void reverse(int* x) {
    __shared__ int tile[64];
    tile[threadIdx.x] = x[threadIdx.x]; // finding: race
    x[threadIdx.x] = tile[63 - threadIdx.x]; // finding: race
}

int main() {
    int* x;
    cudaMalloc(&x, 256);
    cudaMemset(x, 0, 256);
    for (int pass = 0; pass < 3; pass++) reverse<<<1, 64>>>(x); // finding: race
}
