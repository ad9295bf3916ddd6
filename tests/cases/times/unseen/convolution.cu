// launch: direct<<<(128, 128), (16, 16)>>>(n = 2048, width = 5, in = random(4194304, 0, 1), filter = random(25, 0, 1), out = zeros(4194304))
// launch: direct<<<(128, 128), (16, 16)>>>(n = 2048, width = 11, in = random(4194304, 0, 1), filter = random(121, 0, 1), out = zeros(4194304))
// launch: with_constant<<<(64, 256), (32, 8)>>>(n = 2048, taps = random(49, 0, 1), in = random(4194304, 0, 1), out = zeros(4194304))
// launch: with_tiles<<<(79, 79), (32, 32)>>>(n = 2048, taps = random(49, 0, 1), in = random(4194304, 0, 1), out = zeros(4194304))
// launch: down_columns<<<(64, 256), (32, 8)>>>(n = 2048, taps = random(49, 0, 1), in = random(4194304, 0, 1), out = zeros(4194304))
// launch: layer<<<(4, 4, 256), (16, 16)>>>(channels = 16, in = random(557568, 0, 1), filter = random(4608, 0, 1), out = zeros(1048576))
__constant__ float taps[49];

__global__ void direct(int n, int width, const float* in, const float* filter, float* out) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int i = 0; i < width; i++)
        for (int j = 0; j < width; j++) {
            int y = min(max(row + i - width / 2, 0), n - 1), x = min(max(col + j - width / 2, 0), n - 1);
            sum += filter[i * width + j] * in[y * n + x];
        }
    out[row * n + col] = sum;
}

__global__ void with_constant(int n, const float* in, float* out) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int i = 0; i < 7; i++)
        for (int j = 0; j < 7; j++) {
            int y = row + i - 3, x = col + j - 3;
            if (y >= 0 && y < n && x >= 0 && x < n) sum += taps[i * 7 + j] * in[y * n + x];
        }
    out[row * n + col] = sum;
}

__global__ void with_tiles(int n, const float* in, float* out) {
    __shared__ float tile[32][32];
    int x = threadIdx.x, y = threadIdx.y, col = blockIdx.x * 26 + x - 3, row = blockIdx.y * 26 + y - 3;
    bool inside = row >= 0 && row < n && col >= 0 && col < n;
    tile[y][x] = inside ? in[row * n + col] : 0;
    __syncthreads();
    if (!inside || x < 3 || x >= 29 || y < 3 || y >= 29) return;
    float sum = 0;
    for (int i = 0; i < 7; i++)
        for (int j = 0; j < 7; j++) sum += taps[i * 7 + j] * tile[y + i - 3][x + j - 3];
    out[row * n + col] = sum;
}

__global__ void down_columns(int n, const float* in, float* out) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < 3 || row >= n - 3) return;
    float sum = 0;
    for (int i = -3; i <= 3; i++) sum += taps[i + 3] * in[(row + i) * n + col];
    out[row * n + col] = sum;
}

__global__ void layer(int channels, const float* in, const float* filter, float* out) {
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    int image = blockIdx.z / 32, feature = blockIdx.z % 32;
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                sum += in[((image * channels + c) * 66 + y + i) * 66 + x + j] * filter[((feature * channels + c) * 3 + i) * 3 + j];
    out[(blockIdx.z * 64 + y) * 64 + x] = fmaxf(sum, 0);
}
