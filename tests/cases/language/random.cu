// launch: record<<<1, 8>>>(out = zeros(WORDS))
#include <curand_kernel.h>
#include "record.h"

template <class State> __device__ void draw(Recorder& r, unsigned long long seed, unsigned long long sequence, unsigned long long offset) {
    State state;
    curand_init(seed, sequence, offset, &state);
    for (int i = 0; i < 5; i++) r.put(curand(&state));
    for (int i = 0; i < 3; i++) r.put(curand_uniform(&state));
    r.put(curand_uniform_double(&state));
    skipahead(1001ull, &state);
    r.put(curand(&state));
    // A GPU's sines and logarithms are not exact, so only the first digits of these are.
    for (int i = 0; i < 3; i++) r.put((int)(curand_normal(&state) * 1000));
    for (int i = 0; i < 2; i++) r.put((int)(curand_normal_double(&state) * 1e6));
    r.put((int)(curand_log_normal(&state, 1.0f, 0.5f) * 100));
    r.put(curand(&state));
    r.put((int)sizeof(State));
}

__global__ void record(unsigned* out) {
    Recorder r(out);
    draw<curandState>(r, 1234, threadIdx.x, 0);
    draw<curandState>(r, 0x123456789abcull * threadIdx.x, 1000003 * threadIdx.x, 77 * threadIdx.x);
    draw<curandStatePhilox4_32_10_t>(r, 1234, threadIdx.x, 0);
    draw<curandStatePhilox4_32_10_t>(r, 0x123456789abcull * threadIdx.x, 1000003 * threadIdx.x, 77 * threadIdx.x);
    curandStatePhilox4_32_10_t state;
    curand_init(5, threadIdx.x, threadIdx.x, &state);
    r.put(curand4(&state));
    r.put(curand_uniform4(&state));
    r.put(curand_uniform2_double(&state));
    r.put((int)(curand_normal4(&state).w * 1000));
}

int main() {
    unsigned* out = results();
    record<<<1, 8>>>(out);
    return print(out, 8);
}
