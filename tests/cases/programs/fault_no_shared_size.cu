// The launch leaves out the size of the dynamic shared memory.
#include <cstdio>

__global__ void reverse(int* x) {
    extern __shared__ int tile[];
    tile[threadIdx.x] = threadIdx.x; // finding: out-of-bounds
    __syncthreads();
    x[threadIdx.x] = tile[31 - threadIdx.x];
}

int main() {
    int* x;
    cudaMalloc(&x, 128);
    reverse<<<1, 32>>>(x); // finding: out-of-bounds
}
