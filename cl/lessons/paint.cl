// launch: paint<<<(3, 3), (16, 8)>>>(image = zeros((20, 40)), height = 20, width = 40)
kernel void paint(global float* image, int height, int width) {
  int col = get_global_id(0);
  int row = get_global_id(1);
  if (row < height && col < width) // @test
    image[row * width + col] = 20 + row + col; // @store
}
