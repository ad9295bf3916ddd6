// A homework with two mistakes and one waste. docs/start.md finds all three.
#include <cstdio>
#include <vector>

const int N = 1000;

__global__ void add(const float* a, const float* b, float* c) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    int column = blockIdx.y * blockDim.y + threadIdx.y;
    int i = row * N + column;
    c[i] = a[i] + b[i];
}

int main() {
    const size_t bytes = N * N * sizeof(float);
    std::vector<float> a(N * N, 1), b(N * N, 2), c(N * N);
    float *d_a, *d_b, *d_c;
    cudaMalloc(&d_a, bytes);
    cudaMalloc(&d_b, bytes);
    cudaMalloc(&d_c, bytes);
    cudaMemcpy(d_a, a.data(), bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(d_b, b.data(), bytes, cudaMemcpyHostToDevice);

    cudaEvent_t start, stop;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    const int blocks = N / 32;
    cudaEventRecord(start);
    add<<<dim3(blocks, blocks), dim3(32, 32)>>>(d_a, d_b, d_c);
    cudaEventRecord(stop);
    cudaMemcpy(c.data(), d_c, bytes, cudaMemcpyDeviceToHost);

    int wrong = 0;
    for (float sum : c) wrong += sum != 3;
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, stop);
    printf("%s: %d wrong, %.0f GB/s\n", wrong ? "FAIL" : "PASS", wrong, 3 * bytes / milliseconds / 1e6);
    return wrong != 0;
}
