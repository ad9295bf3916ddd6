// launch: from_constant<<<4096, 256>>>(spread = 0, weight = random(256, 0, 1), x = random(1048576, 0, 1))
// launch: from_constant<<<4096, 256>>>(spread = 1, weight = random(256, 0, 1), x = random(1048576, 0, 1))
// launch: search<<<4096, 256>>>(n = 4194304, sorted = iota(4194304), key = random(1048576, 0, 4194304), place = zeros(1048576))
// launch: chase<<<132, 128>>>(hops = 256, next = random(16777216, 0, 16777216), out = zeros(16896))
// launch: keep_large<<<16384, 256>>>(x = random(4194304, 0, 1), count = zeros(1), out = zeros(4194304))
// launch: weigh_in_shared<<<1024, 256>>>(n = 4194304, key = random(4194304, 0, 16), sums = zeros(16))
// launch: largest<<<16384, 256>>>(x = random(4194304, 0, 1000000), most = zeros(1))
// launch: sort_privately<<<1024, 128>>>(x = random(4194304, 0, 1))
__constant__ float weight[256];

__global__ void from_constant(int spread, float* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i], sum = 0;
    for (int k = 0; k < 64; k++) sum += v * weight[k + spread * (threadIdx.x % 32)];
    x[i] = sum;
}

__global__ void search(int n, const int* sorted, const int* key, int* place) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, wanted = key[i], low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < wanted) low = middle + 1;
        else high = middle;
    }
    place[i] = low;
}

__global__ void chase(int hops, const int* next, int* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, at = i;
    for (int k = 0; k < hops; k++) at = next[at];
    out[i] = at;
}

__global__ void keep_large(const float* x, int* count, float* out) {
    float v = x[blockIdx.x * blockDim.x + threadIdx.x];
    if (v > 0.5f) out[atomicAdd(count, 1)] = v;
}

__global__ void weigh_in_shared(int n, const int* key, float* sums) {
    __shared__ float own[16];
    if (threadIdx.x < 16) own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[key[i]], 0.5f);
    __syncthreads();
    if (threadIdx.x < 16) atomicAdd(&sums[threadIdx.x], own[threadIdx.x]);
}

__global__ void largest(const int* x, int* most) {
    atomicMax(most, x[blockIdx.x * blockDim.x + threadIdx.x]);
}

__global__ void sort_privately(float* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
    float own[32];
    for (int k = 0; k < 32; k++) {
        float v = x[k * threads + i];
        int at = k;
        for (; at > 0 && own[at - 1] > v; at--) own[at] = own[at - 1];
        own[at] = v;
    }
    for (int k = 0; k < 32; k++) x[k * threads + i] = own[k];
}
