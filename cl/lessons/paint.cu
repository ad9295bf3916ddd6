// launch: paint<<<(3, 3), (16, 8)>>>(image = zeros((20, 40)), height = 20, width = 40)
__global__ void paint(float* image, int height, int width) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < height && col < width) // @test
    image[row * width + col] = 20 + row + col; // @store
}
