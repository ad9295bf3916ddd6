// launch: mandelbrot<<<(128, 128), (16, 16)>>>(n = 2048, most = 256, out = zeros(4194304))
// launch: mandelbrot<<<(16, 16), (32, 32)>>>(n = 512, most = 4000, out = zeros(262144))
// launch: waves<<<4096, 256>>>(laps = 64, x = random(1048576, 0, 1))
// launch: fast_waves<<<4096, 256>>>(laps = 64, x = random(1048576, 0, 1))
// launch: powers<<<4096, 256>>>(laps = 64, x = random(1048576, 1, 2))
// launch: doubles<<<4096, 256>>>(laps = 64, x = random(1048576, 1, 2))
// launch: darts<<<1024, 256>>>(throws = 1024, hits = zeros(1))
// launch: divisors<<<1024, 256>>>(laps = 500, x = random(262144, 1000, 1000000))
// launch: arms<<<4096, 256>>>(laps = 200, group = 1, x = random(1048576, 0, 1))
// launch: arms<<<4096, 256>>>(laps = 200, group = 32, x = random(1048576, 0, 1))
__global__ void mandelbrot(int n, int most, int* out) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float cx = -2.0f + 3.0f * col / n, cy = -1.5f + 3.0f * row / n, x = 0, y = 0;
    int laps = 0;
    while (laps < most && x * x + y * y < 4.0f) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        laps++;
    }
    out[row * n + col] = laps;
}

__global__ void waves(int laps, float* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i];
    for (int k = 0; k < laps; k++) v = sinf(v) + expf(-v);
    x[i] = v;
}

__global__ void fast_waves(int laps, float* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i];
    for (int k = 0; k < laps; k++) v = __sinf(v) + __expf(-v);
    x[i] = v;
}

__global__ void powers(int laps, float* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i];
    for (int k = 0; k < laps; k++) v = powf(v, 0.7f) + logf(v);
    x[i] = v;
}

__global__ void doubles(int laps, double* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double v = x[i];
    for (int k = 0; k < laps; k++) v = sqrt(v) + 1.0 / v + exp(-v);
    x[i] = v;
}

__global__ void darts(int throws, int* hits) {
    unsigned state = (blockIdx.x * blockDim.x + threadIdx.x) * 2654435761u + 1;
    int inside = 0;
    for (int k = 0; k < throws; k++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        float x = (state & 0xffff) / 65536.0f, y = (state >> 16) / 65536.0f;
        if (x * x + y * y <= 1.0f) inside++;
    }
    atomicAdd(hits, inside);
}

__global__ void divisors(int laps, int* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, v = x[i], count = 0;
    for (int d = 2; d < laps; d++) count += v % d == 0;
    x[i] = count;
}

__global__ void arms(int laps, int group, float* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i];
    switch (i / group % 4) {
        case 0: for (int k = 0; k < laps; k++) v = v * 0.9f + 0.1f; break;
        case 1: for (int k = 0; k < laps; k++) v = v * 0.8f + 0.2f; break;
        case 2: for (int k = 0; k < laps; k++) v = v * v + 0.1f; break;
        default: for (int k = 0; k < laps; k++) v = 0.7f - v * v;
    }
    x[i] = v;
}
