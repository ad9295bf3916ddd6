// The function allocates for its own copy of the pointer.
#include <cstdio>

__global__ void set(int* x) { x[threadIdx.x] = 1; } // finding: out-of-bounds

void allocate(int* x) { cudaMalloc(&x, 128); }

int main() {
    int* x = nullptr;
    allocate(x);
    set<<<1, 32>>>(x); // finding: out-of-bounds
}
