// launch: bitonic_step<<<32768, 256>>>(gap = 1024, run = 4096, x = random(8388608, 0, 1))
// launch: bitonic_in_shared<<<4096, 512>>>(x = random(2097152, 0, 1))
// launch: odd_even<<<2048, 128>>>(x = random(524288, 0, 1))
// launch: by_rank<<<64, 256>>>(n = 16384, x = random(16384, 0, 1), out = zeros(16384))
// launch: count_letters<<<1024, 256>>>(n = 8388608, text = random(8388608, 97, 123), bins = zeros(7))
// launch: count_digits<<<528, 512>>>(n = 16777216, key = random(16777216, 0, 1000000), bins = zeros(1024))
__global__ void bitonic_step(int gap, int run, float* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, other = i ^ gap;
    if (other < i) return;
    float mine = x[i], theirs = x[other];
    if ((mine > theirs) == ((i & run) == 0)) {
        x[i] = theirs;
        x[other] = mine;
    }
}

__global__ void bitonic_in_shared(float* x) {
    __shared__ float part[512];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    part[t] = x[i];
    __syncthreads();
    for (int run = 2; run <= blockDim.x; run *= 2)
        for (int gap = run / 2; gap > 0; gap /= 2) {
            int other = t ^ gap;
            if (other > t && (part[t] > part[other]) == ((t & run) == 0)) {
                float kept = part[t];
                part[t] = part[other];
                part[other] = kept;
            }
            __syncthreads();
        }
    x[i] = part[t];
}

__global__ void odd_even(float* x) {
    __shared__ float part[256];
    int t = threadIdx.x, i = blockIdx.x * 256 + t;
    part[t] = x[i];
    part[t + 128] = x[i + 128];
    for (int phase = 0; phase < 256; phase++) {
        __syncthreads();
        int at = 2 * t + phase % 2;
        if (at < 255 && part[at] > part[at + 1]) {
            float kept = part[at];
            part[at] = part[at + 1];
            part[at + 1] = kept;
        }
    }
    __syncthreads();
    x[i] = part[t];
    x[i + 128] = part[t + 128];
}

__global__ void by_rank(int n, const float* x, float* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, rank = 0;
    float mine = x[i];
    for (int j = 0; j < n; j++) rank += x[j] < mine || (x[j] == mine && j < i);
    out[rank] = mine;
}

__global__ void count_letters(int n, const unsigned char* text, unsigned* bins) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        int letter = text[i] - 'a';
        if (letter >= 0 && letter < 26) atomicAdd(&bins[letter / 4], 1);
    }
}

__global__ void count_digits(int n, const unsigned* key, unsigned* bins) {
    __shared__ unsigned own[1024];
    for (int k = threadIdx.x; k < 1024; k += blockDim.x) own[k] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[key[i] & 1023], 1);
    __syncthreads();
    for (int k = threadIdx.x; k < 1024; k += blockDim.x) atomicAdd(&bins[k], own[k]);
}
