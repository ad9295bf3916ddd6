// The direction does not match the pointers.
#include <cstdio>

int main() {
    int host[32] = {}, *x;
    cudaMalloc(&x, sizeof host);
    cudaMemcpy(x, host, sizeof host, cudaMemcpyDeviceToHost); // finding: wrong-memory
}
