#include <cooperative_groups.h>
#include <cstdio>

__global__ void count_blocks(int* count) {
  if (threadIdx.x == 0) atomicAdd(&count[0], 1);
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0 && threadIdx.x == 0) count[1] = count[0];
}

int main() {
  int *d_count, count[2];
  cudaMalloc(&d_count, sizeof count);
  void* arguments[] = {&d_count};
  for (int blocks = 264; blocks <= 265; blocks++) {
    cudaMemset(d_count, 0, sizeof count);
    cudaError_t error =
        cudaLaunchCooperativeKernel((void*)count_blocks, blocks, 1024, arguments);
    cudaMemcpy(count, d_count, sizeof count, cudaMemcpyDeviceToHost);
    printf("%d blocks: %d met, %s\n", blocks, count[1], cudaGetErrorString(error));
  }
}
