// What a program learns of an sm_90 GPU, and of its own kernels.
#include <cstdio>

__global__ void tiled(float* x) {
    __shared__ float tile[8192];
    tile[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = tile[255 - threadIdx.x];
}

__global__ void last_byte(char* out, int bytes) {
    extern __shared__ char scratch[];
    scratch[bytes - 1] = 7;
    *out = scratch[bytes - 1];
}

int main() {
    cudaDeviceProp p;
    cudaGetDeviceProperties(&p, 0);
    printf("%d.%d, %d SMs, warps of %d, %d threads, %zu bytes\n", p.major, p.minor, p.multiProcessorCount, p.warpSize,
           p.maxThreadsPerBlock, p.sharedMemPerBlock);
    int most;
    cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
    int blocks;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, tiled, 256, 0);
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, tiled);
    printf("%d bytes at most, %d blocks of %zu\n", most, blocks, attributes.sharedSizeBytes);

    char *out, result = 0;
    cudaMalloc(&out, 1);
    cudaFuncSetAttribute(last_byte, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
    void* arguments[] = {&out, &most};
    cudaLaunchKernel((void*)last_byte, 1, 1, arguments, most, 0);
    cudaMemcpy(&result, out, 1, cudaMemcpyDeviceToHost);
    printf("%d %s\n", result, cudaGetErrorString(cudaGetLastError()));
}
