// Half floats on both sides, tensor cores, cuRAND, cuda::atomic and a cooperative launch.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <curand_kernel.h>
#include <mma.h>

#include <cstdio>
#include <cuda/atomic>

using namespace nvcuda;

template <class T> __global__ void scale(T* x, T by) { x[threadIdx.x] = x[threadIdx.x] * by; }

__global__ void product(const half* a, float* c) {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
    wmma::fill_fragment(sum, 0.0f);
    wmma::load_matrix_sync(left, a, 16);
    wmma::load_matrix_sync(right, a, 16);
    wmma::mma_sync(sum, left, right, sum);
    wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);
}

__global__ void seed(curandState* states) { curand_init(7, threadIdx.x, 0, states + threadIdx.x); }

__global__ void throw_darts(curandState* states, cuda::atomic<int, cuda::thread_scope_device>* hits) {
    for (int dart = 0; dart < 20; dart++) {
        float x = curand_uniform(states + threadIdx.x);
        float y = curand_uniform(states + threadIdx.x);
        if (x * x + y * y < 1) hits->fetch_add(1, cuda::memory_order_relaxed);
    }
}

__global__ void rotate(int* x, int n) {
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    int i = grid.thread_rank();
    x[i] = i * i;
    grid.sync();
    int next = x[(i + 40) % n];
    grid.sync();
    x[i] = next;
}

template <class T> T* on_device(const T* host, int count) {
    T* device;
    cudaMalloc(&device, count * sizeof(T));
    cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice);
    return device;
}

template <class T> T element(const T* device) {
    T value;
    cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}

int main() {
    half halves[256];
    __nv_bfloat16 brains[32];
    for (int i = 0; i < 256; i++) halves[i] = __float2half(i % 13 * 0.25f);
    for (int i = 0; i < 32; i++) brains[i] = __float2bfloat16(i * 0.1f);
    printf("%x %x %x\n", __half_as_ushort(__float2half(65520.0f)), __half_as_ushort(__float2half_rz(1e6f)),
           __half_as_ushort(__float2half(1e-7f)));

    half* a = on_device(halves, 256);
    float* c;
    cudaMalloc(&c, 256 * sizeof(float));
    product<<<1, 32>>>(a, c);
    printf("%g %g\n", element(c + 1), element(c + 255));
    __nv_bfloat16* b = on_device(brains, 32);
    scale<<<1, 32>>>(a, __float2half(0.3f));
    scale<<<1, 32>>>(b, __float2bfloat16(0.3f));
    printf("%.6f %.6f\n", __half2float(element(a + 7)), __bfloat162float(element(b + 7)));

    curandState* states;
    cudaMalloc(&states, 64 * sizeof(curandState));
    const int zero = 0;
    int* hits = on_device(&zero, 1);
    seed<<<1, 64>>>(states);
    throw_darts<<<1, 64>>>(states, (cuda::atomic<int, cuda::thread_scope_device>*)hits);
    printf("%d of 1280; %zu %zu\n", element(hits), sizeof(curandState), sizeof(curandStatePhilox4_32_10_t));

    int n = 128;
    int* x;
    cudaMalloc(&x, n * sizeof(int));
    void* arguments[] = {&x, &n};
    printf("%s\n", cudaGetErrorName(cudaLaunchCooperativeKernel((void*)rotate, 4, 32, arguments)));
    printf("%d %d\n", element(x), element(x + 100));
    printf("%s\n", cudaGetErrorName(cudaLaunchCooperativeKernel((void*)rotate, 100000, 32, arguments)));
}
