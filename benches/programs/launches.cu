// Makes one launch of homework's size. Its argument names the kernel.
#include <cstring>

__global__ void matmul(const float* a, const float* b, float* c, int n) {
    __shared__ float left[16][16], right[16][16];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + col];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

__global__ void reduce(const int* in, int* out) {
    __shared__ int tile[256];
    int t = threadIdx.x;
    tile[t] = in[blockIdx.x * 256 + t];
    for (int s = 128; s > 0; s >>= 1) {
        __syncthreads();
        if (t < s) tile[t] += tile[t + s];
    }
    if (t == 0) out[blockIdx.x] = tile[0];
}

__global__ void stencil(const float* in, float* out, int n) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) {
            int y = row + dy, x = col + dx;
            if (y >= 0 && y < n && x >= 0 && x < n) sum += in[y * n + x];
        }
    out[row * n + col] = sum / 25;
}

template <class T> T* output(size_t count) {
    T* buffer;
    cudaMalloc(&buffer, count * sizeof(T));
    return buffer;
}

template <class T> T* input(size_t count) {
    T* buffer = output<T>(count);
    cudaMemset(buffer, 0, count * sizeof(T));
    return buffer;
}

int main(int, char** argv) {
    if (!strcmp(argv[1], "matmul"))
        matmul<<<dim3(40, 40), dim3(16, 16)>>>(input<float>(409600), input<float>(409600), output<float>(409600), 640);
    if (!strcmp(argv[1], "reduce"))
        reduce<<<32768, 256>>>(input<int>(8388608), output<int>(32768));
    if (!strcmp(argv[1], "stencil"))
        stencil<<<dim3(128, 128), dim3(16, 16)>>>(input<float>(4194304), output<float>(4194304), 2048);
    return cudaDeviceSynchronize();
}
