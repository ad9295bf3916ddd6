// Fewer elements than a block has threads give no blocks at all.
#include <cstdio>

__global__ void set(int* x) { x[threadIdx.x] = 1; }

int main() {
    int n = 100, host[100], *x;
    cudaMalloc(&x, sizeof host);
    set<<<n / 256, 256>>>(x); // finding: ignored-error
    cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost);
}
