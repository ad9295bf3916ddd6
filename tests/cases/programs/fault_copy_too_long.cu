// The copy is longer than the buffer, and its result is thrown away.
#include <cstdio>

int main() {
    double host[32] = {}, *x;
    cudaMalloc(&x, 32 * sizeof(float));
    cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice); // finding: ignored-error
}
