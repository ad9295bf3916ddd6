// launch: heat<<<(8, 64, 64), (32, 4, 4)>>>(n = 256, in = random(16777216, 0, 1), out = zeros(16777216))
// launch: heat<<<(32, 32, 32), (8, 8, 8)>>>(n = 256, in = random(16777216, 0, 1), out = zeros(16777216))
// launch: heat<<<(256, 16, 16), (1, 16, 16)>>>(n = 256, in = random(16777216, 0, 1), out = zeros(16777216))
// launch: heat_by_pencils<<<(8, 32), (32, 8)>>>(n = 256, in = random(16777216, 0, 1), out = zeros(16777216))
// launch: life<<<(128, 128), (16, 16)>>>(n = 2048, in = random(4194304, 0, 2), out = zeros(4194304))
// launch: grey<<<(256, 128), (16, 16)>>>(width = 4096, colour = random(25165824, 0, 255), out = zeros(8388608))
__global__ void heat(int n, const float* in, float* out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z, at = (z * n + y) * n + x;
    if (x > 0 && x < n - 1 && y > 0 && y < n - 1 && z > 0 && z < n - 1)
        out[at] = 0.4f * in[at] + 0.1f * (in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] + in[at + n * n]);
}

__global__ void heat_by_pencils(int n, const float* in, float* out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x == 0 || x == n - 1 || y == 0 || y == n - 1) return;
    float below = in[y * n + x], here = in[(n + y) * n + x];
    for (int z = 1; z < n - 1; z++) {
        int at = (z * n + y) * n + x;
        float above = in[at + n * n];
        out[at] = 0.4f * here + 0.1f * (in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + below + above);
        below = here;
        here = above;
    }
}

__global__ void life(int n, const int* in, int* out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, alive = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx != 0 || dy != 0) alive += in[(y + dy + n) % n * n + (x + dx + n) % n];
    out[y * n + x] = alive == 3 || (alive == 2 && in[y * n + x]);
}

__global__ void grey(int width, const unsigned char* colour, unsigned char* out) {
    int at = (blockIdx.y * blockDim.y + threadIdx.y) * width + blockIdx.x * blockDim.x + threadIdx.x;
    out[at] = 0.21f * colour[3 * at] + 0.72f * colour[3 * at + 1] + 0.07f * colour[3 * at + 2];
}
