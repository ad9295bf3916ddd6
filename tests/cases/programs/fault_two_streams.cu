// Nothing orders the two streams.
#include <cstdio>

__global__ void produce(int* x) { x[threadIdx.x] = 1; } // finding: race
__global__ void consume(const int* x, int* y) { y[threadIdx.x] = x[threadIdx.x]; }

int main() {
    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    int *x, *y;
    cudaMalloc(&x, 128);
    cudaMalloc(&y, 128);
    produce<<<1, 32, 0, first>>>(x); // finding: race
    consume<<<1, 32, 0, second>>>(x, y); // finding: race
    cudaDeviceSynchronize();
}
