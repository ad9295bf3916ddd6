// Prints how long ten thousand small launches take, and how fast copies are beside `memcpy`.
#include <chrono>
#include <cstdio>
#include <vector>

const int LAUNCHES = 10000;
const size_t BYTES = 256 << 20;

__global__ void step(int* x) { x[threadIdx.x] += 1; }

// The least of three times, since the first also maps the pages.
template <class Work> double seconds(Work work) {
    double least = 1e9;
    for (int round = 0; round < 3; round++) {
        const auto start = std::chrono::steady_clock::now();
        work();
        least = fmin(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return least;
}

int main() {
    std::vector<char> from(BYTES, 1), to(BYTES);
    int* device;
    cudaMalloc(&device, BYTES);
    const double plain = seconds([&] { memcpy(to.data(), from.data(), BYTES); });
    const double in = seconds([&] { cudaMemcpy(device, from.data(), BYTES, cudaMemcpyHostToDevice); });
    const double out = seconds([&] { cudaMemcpy(to.data(), device, BYTES, cudaMemcpyDeviceToHost); });
    printf("| `memcpy` of 256 MiB | %.1f GB/s |\n", BYTES / plain / 1e9);
    printf("| A copy to the device | %.1f GB/s |\n", BYTES / in / 1e9);
    printf("| A copy to the host | %.1f GB/s |\n", BYTES / out / 1e9);

    int* counts;
    cudaMalloc(&counts, 32 * sizeof(int));
    cudaMemset(counts, 0, 32 * sizeof(int));
    const double launches = seconds([&] {
        for (int launch = 0; launch < LAUNCHES; launch++) step<<<1, 32>>>(counts);
        cudaDeviceSynchronize();
    });
    printf("| 10,000 small launches | %.2f s |\n", launches);
}
