// The host reads what an asynchronous copy is still to bring.
#include <cstdio>

int main() {
    int *x, *host;
    cudaMalloc(&x, 128);
    cudaMallocHost(&host, 128);
    cudaMemset(x, 0, 128);
    cudaMemcpyAsync(host, x, 128, cudaMemcpyDeviceToHost); // finding: race
    printf("%d\n", host[3]); // finding: race
}
