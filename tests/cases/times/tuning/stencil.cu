// launch: five_point<<<(128, 512), (32, 8)>>>(n = 4096, in = random(16777216, 0, 1), out = zeros(16777216))
// launch: five_point<<<(1024, 1024), (4, 4)>>>(n = 4096, in = random(16777216, 0, 1), out = zeros(16777216))
// launch: five_point<<<(4096, 16), (1, 256)>>>(n = 4096, in = random(16777216, 0, 1), out = zeros(16777216))
// launch: flattened<<<65536, 256>>>(n = 4096, in = random(16777216, 0, 1), out = zeros(16777216))
// launch: window<<<16384, 256>>>(n = 4194304, radius = 16, in = random(4194304, 0, 1), out = zeros(4194304))
// launch: window_in_shared<<<16384, 256>>>(in = random(4194336, 0, 1), out = zeros(4194304))
// launch: blur<<<(128, 128), (16, 16)>>>(n = 2048, radius = 3, in = random(4194304, 0, 255), out = zeros(4194304))
__global__ void five_point(int n, const float* in, float* out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x == 0 || y == 0 || x >= n - 1 || y >= n - 1) return;
    int at = y * n + x;
    out[at] = 0.2f * (in[at] + in[at - 1] + in[at + 1] + in[at - n] + in[at + n]);
}

__global__ void flattened(int n, const float* in, float* out) {
    int at = blockIdx.x * blockDim.x + threadIdx.x, x = at % n, y = at / n;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
        out[at] = 0.2f * (in[at] + in[at - 1] + in[at + 1] + in[at - n] + in[at + n]);
}

__global__ void window(int n, int radius, const float* in, float* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = -radius; k <= radius; k++)
        if (i + k >= 0 && i + k < n) sum += in[i + k];
    out[i] = sum;
}

__global__ void window_in_shared(const float* in, float* out) {
    __shared__ float near[256 + 32];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    near[t] = in[i];
    if (t < 32) near[t + 256] = in[i + 256];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k <= 32; k++) sum += near[t + k];
    out[i] = sum;
}

__global__ void blur(int n, int radius, const unsigned char* in, unsigned char* out) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    int sum = 0, count = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            int y = row + dy, x = col + dx;
            if (y >= 0 && y < n && x >= 0 && x < n) {
                sum += in[y * n + x];
                count++;
            }
        }
    out[row * n + col] = sum / count;
}
