// launch: record<<<1, 96>>>(out = zeros(WORDS))
#include "record.h"

// The first warp hands values to the second, while the third takes no part.
__global__ void record(unsigned* out) {
    __shared__ int slot[32];
    Recorder r(out);
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32, sum = 0;
    for (int round = 1; round <= 3; round++) {
        if (warp == 0) {
            slot[lane] = round * lane;
            asm volatile("bar.arrive 1, 64;" ::: "memory");
            asm volatile("bar.sync 2, 64;" ::: "memory");
        } else if (warp == 1) {
            asm volatile("bar.sync %0, %1;" ::"r"(1), "r"(64) : "memory");
            sum += slot[31 - lane];
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
    r.put(sum + 1);
}

int main() {
    unsigned* out = results();
    record<<<1, 96>>>(out);
    return print(out, 96);
}
