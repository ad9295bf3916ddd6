// launch: options<<<16384, 256>>>(price = random(4194304, 5, 30), strike = random(4194304, 1, 100), years = random(4194304, 1, 10), call = zeros(4194304))
// launch: integrate<<<512, 256>>>(steps = 67108864, out = zeros(131072))
// launch: nearest_centre<<<1024, 256>>>(centres = 32, width = 16, point = random(4194304, 0, 1), centre = random(512, 0, 1), label = zeros(262144))
// launch: collatz<<<4096, 256>>>(out = zeros(1048576))
// launch: julia<<<(1000, 1000), 1>>>(n = 1000, out = zeros(1000000))
// launch: julia<<<(63, 63), (16, 16)>>>(n = 1000, out = zeros(1000000))
// launch: fourier<<<32, 256>>>(n = 8192, x = random(8192, 0, 1), power = zeros(8192))
// launch: potential<<<(32, 32), (16, 16)>>>(atoms = 1000, atom = random(4000, 0, 50), out = zeros(262144))
__device__ float normal_below(float d) {
    return 0.5f * (1 + erff(d * 0.70710678f));
}

__global__ void options(const float* price, const float* strike, const float* years, float* call) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float root = 0.3f * sqrtf(years[i]);
    float d = (logf(price[i] / strike[i]) + 0.065f * years[i]) / root;
    call[i] = price[i] * normal_below(d) - strike[i] * expf(-0.02f * years[i]) * normal_below(d - root);
}

__global__ void integrate(int steps, double* out) {
    int me = blockIdx.x * blockDim.x + threadIdx.x;
    double width = 1.0 / steps, sum = 0;
    for (int i = me; i < steps; i += gridDim.x * blockDim.x) {
        double x = (i + 0.5) * width;
        sum += 4 / (1 + x * x);
    }
    out[me] = sum * width;
}

__global__ void nearest_centre(int centres, int width, const float* point, const float* centre, int* label) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, best = 0;
    float least = 1e30f;
    for (int c = 0; c < centres; c++) {
        float distance = 0;
        for (int k = 0; k < width; k++) {
            float gap = point[i * width + k] - centre[c * width + k];
            distance += gap * gap;
        }
        if (distance < least) {
            least = distance;
            best = c;
        }
    }
    label[i] = best;
}

__global__ void collatz(int* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, steps = 0;
    for (unsigned long long v = i + 1; v != 1; steps++) v = v % 2 ? 3 * v + 1 : v / 2;
    out[i] = steps;
}

__global__ void julia(int n, int* out) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col >= n || row >= n) return;
    float x = 3.0f * col / n - 1.5f, y = 3.0f * row / n - 1.5f;
    int laps = 0;
    for (; laps < 200; laps++) {
        float next = x * x - y * y - 0.8f;
        y = 2 * x * y + 0.156f;
        x = next;
        if (x * x + y * y > 1000) break;
    }
    out[row * n + col] = laps;
}

__global__ void fourier(int n, const float* x, float* power) {
    int k = blockIdx.x * blockDim.x + threadIdx.x;
    float real = 0, imaginary = 0;
    for (int t = 0; t < n; t++) {
        float angle = 6.2831853f * k * t / n;
        real += x[t] * cosf(angle);
        imaginary -= x[t] * sinf(angle);
    }
    power[k] = real * real + imaginary * imaginary;
}

__global__ void potential(int atoms, const float* atom, float* out) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int a = 0; a < 4 * atoms; a += 4) {
        float dx = 0.1f * col - atom[a], dy = 0.1f * row - atom[a + 1], dz = atom[a + 2];
        sum += atom[a + 3] / sqrtf(dx * dx + dy * dy + dz * dz);
    }
    out[row * 512 + col] = sum;
}
