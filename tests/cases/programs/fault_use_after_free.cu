// The buffer is freed before the launch that uses it.
#include <cstdio>

__global__ void set(int* x) { x[threadIdx.x] = 1; } // finding: wrong-memory

int main() {
    int* x;
    cudaMalloc(&x, 128);
    cudaFree(x); // finding: wrong-memory
    set<<<1, 32>>>(x); // finding: wrong-memory
}
