// launch: saxpy<<<4, 256>>>(n = 1000, a = 2, x = random(1000, 0, 1), y = random(1000, 0, 1))
// launch: saxpy<<<4096, 256>>>(n = 1048576, a = 2, x = random(1048576, 0, 1), y = random(1048576, 0, 1))
// launch: saxpy<<<65536, 256>>>(n = 16777216, a = 2, x = random(16777216, 0, 1), y = random(16777216, 0, 1))
// launch: saxpy<<<16384, 1024>>>(n = 16777216, a = 2, x = random(16777216, 0, 1), y = random(16777216, 0, 1))
// launch: saxpy<<<262144, 64>>>(n = 16777216, a = 2, x = random(16777216, 0, 1), y = random(16777216, 0, 1))
// launch: striding<<<1, 1>>>(n = 65536, x = random(65536, 0, 1), y = random(65536, 0, 1))
// launch: striding<<<1, 256>>>(n = 1048576, x = random(1048576, 0, 1), y = random(1048576, 0, 1))
// launch: striding<<<132, 256>>>(n = 16777216, x = random(16777216, 0, 1), y = random(16777216, 0, 1))
// launch: striding<<<2112, 256>>>(n = 16777216, x = random(16777216, 0, 1), y = random(16777216, 0, 1))
// launch: fill<<<65536, 256>>>(y = zeros(16777216))
// launch: scatter<<<16384, 256>>>(to = random(4194304, 0, 4194304), x = random(4194304, 0, 1), y = zeros(4194304))
// launch: spread<<<16384, 256>>>(stride = 2, x = random(4194304, 0, 1), y = zeros(8388608))
// launch: spread<<<4096, 256>>>(stride = 32, x = random(1048576, 0, 1), y = zeros(33554432))
// launch: pick<<<4096, 256>>>(stride = 32, x = random(33554432, 0, 1), y = zeros(1048576))
// launch: pick<<<16384, 256>>>(stride = 8, x = random(33554432, 0, 1), y = zeros(4194304))
__global__ void saxpy(int n, float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}

__global__ void striding(int n, const float* x, float* y) {
    int stride = blockDim.x * gridDim.x;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride) y[i] = x[i] + y[i];
}

__global__ void fill(float* y) {
    y[blockIdx.x * blockDim.x + threadIdx.x] = 1.0f;
}

__global__ void scatter(const int* to, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[to[i]] = x[i];
}

__global__ void spread(int stride, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i * stride] = x[i];
}

__global__ void pick(int stride, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = x[i * stride];
}
