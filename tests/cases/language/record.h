// Each program here prints what its kernel leaves in `out`: a line for each call of `put`, and a word for each thread.
// The `.out` beside it is what an H100 printed, after `nvcc -arch=sm_90 -std=c++17 -fmad=false` of CUDA 13.0.
// That of textures.cu is an H200's, whose first 27 lines an H100 printed too.

#include <cstdio>
#include <cstring>
#include <vector>

const int WORDS = 8192;

struct Recorder {
    unsigned* next;
    __device__ Recorder(unsigned* out) : next(out + blockIdx.x * blockDim.x + threadIdx.x) {}

    template <class T> __device__ void put(T value) {
        unsigned words[(sizeof(T) + 3) / 4] = {};
        memcpy(words, &value, sizeof(T));
        for (unsigned word : words) {
            *next = word;
            next += gridDim.x * blockDim.x;
        }
    }
};

// Differs for each thread and each `salt`, in all of its bits.
__device__ unsigned scrambled(unsigned salt) {
    unsigned x = (threadIdx.x + 1 + 977 * salt) * 2654435761u;
    x = (x ^ x >> 15) * 2246822519u;
    return x ^ x >> 13;
}

// From `low` up to `high`.
__device__ float between(float low, float high, unsigned salt) { return low + (high - low) * (scrambled(salt) >> 8) / (1 << 24); }

unsigned* results() {
    unsigned* out;
    cudaMalloc(&out, WORDS * sizeof(unsigned));
    cudaMemset(out, 0, WORDS * sizeof(unsigned));
    return out;
}

int print(const unsigned* out, int threads) {
    std::vector<unsigned> words(WORDS);
    cudaError_t status = cudaMemcpy(words.data(), out, WORDS * sizeof(unsigned), cudaMemcpyDeviceToHost);
    while (!words.empty() && words.back() == 0) words.pop_back();
    for (size_t i = 0; i < words.size(); i++) printf("%x%c", words[i], (i + 1) % threads && i + 1 < words.size() ? ' ' : '\n');
    return status;
}
