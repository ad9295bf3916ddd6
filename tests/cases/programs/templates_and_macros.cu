// Launches inside templates and macros, overloads, a functor, and a struct by value with a pointer in it.
#include <cstdio>
#include <numeric>
#include <vector>

#define LAUNCH(kernel, n, ...) kernel<<<((n) + 31) / 32, 32>>>(__VA_ARGS__)

namespace grid {
template <class T> struct Span {
    T* data;
    int size;
    __host__ __device__ T& operator[](int i) const { return data[i]; }
};

struct Scale {
    int by;
    __host__ __device__ int operator()(int x) const { return by * x; }
};

template <class T, class F> __global__ void map(Span<T> span, F f) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < span.size) span[i] = f(span[i]);
}
}

template <int WIDTH, bool NEGATE> __global__ void sum(const int* x, int* total) {
    int own = 0;
    for (int i = 0; i < WIDTH; i++) own += x[threadIdx.x * WIDTH + i];
    atomicAdd(total, NEGATE ? -own : own);
}

__global__ void say(int x) { if (threadIdx.x == 0) printf("int %d\n", x); }
__global__ void say(float x) { if (threadIdx.x == 0) printf("float %.1f\n", x); }

__host__ __device__ int side() {
#ifdef __CUDA_ARCH__
    return 1;
#else
    return 0;
#endif
}

__global__ void which_side() { printf("device side %d\n", side()); }

template <int WIDTH> int total_of(const int* x, int n) {
    int *total, result;
    cudaMalloc(&total, sizeof(int));
    cudaMemset(total, 0, sizeof(int));
    sum<WIDTH, (WIDTH > 2)><<<1, n / WIDTH>>>(x, total);
    cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost);
    cudaFree(total);
    return result;
}

int main() {
    std::vector<int> host(40);
    std::iota(host.begin(), host.end(), 1);
    grid::Span<int> span{nullptr, 40};
    cudaMalloc(&span.data, 40 * sizeof(int));
    cudaMemcpy(span.data, host.data(), 40 * sizeof(int), cudaMemcpyHostToDevice);
    LAUNCH(grid::map, 40, span, grid::Scale{3});
    printf("%d\n", total_of<2>(span.data, 40));
    printf("%d\n", total_of<4>(span.data, 40));
    LAUNCH(say, 1, 7);
    LAUNCH(say, 1, 2.5f);
    which_side<<<1, 1>>>();
    printf("host side %d, and on the host %d\n", side(), grid::Scale{3}(5));
    cudaDeviceSynchronize();
}
