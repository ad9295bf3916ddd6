// The struct is copied to the device, but not what it points to.
#include <cstdio>

struct Vector {
    float* data;
};

__global__ void clear(Vector* v) { v->data[threadIdx.x] = 0; } // finding: wrong-memory

int main() {
    Vector host = {new float[32]}, *device;
    cudaMalloc(&device, sizeof host);
    cudaMemcpy(device, &host, sizeof host, cudaMemcpyHostToDevice);
    clear<<<1, 32>>>(device); // finding: wrong-memory
}
