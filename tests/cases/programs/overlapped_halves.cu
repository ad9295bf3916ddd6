// Two streams share one buffer without a race: they take its even and its odd cells, and an event orders the rest.
#include <cstdio>

__global__ void set(int* x, int first, int value) { x[2 * threadIdx.x + first] = value; }
__global__ void total(const int* x, int* sum) { atomicAdd(sum, x[threadIdx.x]); }

int main() {
    cudaStream_t even, odd;
    cudaEvent_t odd_is_set;
    cudaStreamCreateWithFlags(&even, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&odd, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&odd_is_set, cudaEventDisableTiming);
    int *x, *sum, *result;
    cudaMalloc(&x, 64 * sizeof(int));
    cudaMallocHost(&result, sizeof(int));
    cudaMallocAsync(&sum, sizeof(int), even);
    cudaMemsetAsync(sum, 0, sizeof(int), even);

    set<<<1, 32, 0, even>>>(x, 0, 1);
    set<<<1, 32, 0, odd>>>(x, 1, 10);
    cudaEventRecord(odd_is_set, odd);
    cudaStreamWaitEvent(even, odd_is_set);
    total<<<1, 64, 0, even>>>(x, sum);
    cudaMemcpyAsync(result, sum, sizeof(int), cudaMemcpyDeviceToHost, even);
    cudaFreeAsync(sum, even);
    cudaStreamSynchronize(even);
    printf("%d %s\n", *result, cudaGetErrorName(cudaGetLastError()));
}
