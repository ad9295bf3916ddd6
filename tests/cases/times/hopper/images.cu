// launch: grey<<<(256, 256), (16, 16)>>>(n = 4096, rgb = random(50331648, 0, 256), out = zeros(16777216))
// launch: life<<<(128, 128), (16, 16)>>>(n = 2048, in = random(4194304, 0, 2), out = zeros(4194304))
// launch: lower_half<<<(128, 128), (16, 16)>>>(n = 2048, a = random(4194304, 0, 1), out = zeros(4194304))
// launch: collatz<<<4096, 256>>>(steps = zeros(1048576))
// launch: hoarding<<<8192, 128>>>(laps = 16, x = random(16777216, 0, 1), out = zeros(1048576))
// launch: activate<<<32768, 256>>>(x = random(8388608, -2, 2), out = zeros(8388608))
// launch: rare_work<<<4096, 256>>>(laps = 2000, x = random(1048576, 0, 1))
__global__ void grey(int n, const unsigned char* rgb, unsigned char* out) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col >= n || row >= n) return;
    int at = row * n + col;
    out[at] = 0.21f * rgb[3 * at] + 0.72f * rgb[3 * at + 1] + 0.07f * rgb[3 * at + 2];
}

__global__ void life(int n, const int* in, int* out) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y, near = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx != 0 || dy != 0) near += in[(row + dy + n) % n * n + (col + dx + n) % n];
    out[row * n + col] = near == 3 || (near == 2 && in[row * n + col]);
}

__global__ void lower_half(int n, const float* a, float* out) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int k = col; k <= row; k++) sum += a[row * n + k] * a[k * n + col];
    out[row * n + col] = sum;
}

__global__ void collatz(int* steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, count = 0;
    for (unsigned long long v = i + 1; v != 1; count++) {
        if (v % 2 == 0) v /= 2;
        else v = 3 * v + 1;
    }
    steps[i] = count;
}

__global__ void hoarding(int laps, const float* x, float* out) {
    __shared__ float room[12000];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    room[threadIdx.x * 93] = 0;
    for (int k = 0; k < laps; k++) room[threadIdx.x * 93] += x[k * 1048576 + i];
    __syncthreads();
    out[i] = room[(127 - threadIdx.x) * 93];
}

__global__ void activate(const float* x, float* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i];
    out[i] = 0.5f * v * (1.0f + tanhf(0.7978846f * (v + 0.044715f * v * v * v)));
}

__global__ void rare_work(int laps, float* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i];
    if (v < 0.01f)
        for (int k = 0; k < laps; k++) v = sqrtf(v + 1.0f);
    x[i] = v;
}
