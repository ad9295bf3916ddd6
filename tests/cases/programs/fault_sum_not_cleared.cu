// The total is never set to zero.
#include <cstdio>

__global__ void count(int* total) { atomicAdd(total, 1); } // finding: uninitialized

int main() {
    int *total, result;
    cudaMalloc(&total, sizeof(int)); // finding: uninitialized
    count<<<2, 32>>>(total);
    cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost);
    printf("%d\n", result);
}
