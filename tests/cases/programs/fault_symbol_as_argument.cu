// The host's name for a device variable is not its address on the device.
#include <cstdio>

__device__ int table[32];
__global__ void set(int* x) { x[threadIdx.x] = 1; } // finding: wrong-memory

int main() {
    set<<<1, 32>>>(table); // finding: wrong-memory
}
