// A small program. Without `__CUDACC__` it is plain C++, which shows what the compiler alone takes.
#include <cstdio>
#include <vector>

#ifdef __CUDACC__
__global__ void twice(int* x) { x[threadIdx.x] *= 2; }
#endif

int main() {
    std::vector<int> numbers(256, 21);
#ifdef __CUDACC__
    int* device;
    cudaMalloc(&device, 256 * sizeof(int));
    cudaMemcpy(device, numbers.data(), 256 * sizeof(int), cudaMemcpyHostToDevice);
    twice<<<1, 256>>>(device);
    cudaMemcpy(numbers.data(), device, 256 * sizeof(int), cudaMemcpyDeviceToHost);
#endif
    printf("%d\n", numbers[0]);
}
