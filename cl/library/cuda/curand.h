// curand_kernel.h: Marsaglia's XORWOW and Salmon's Philox, seeded and laid out in memory as cuRAND has them.

typedef struct curandStateXORWOW {
    uint d, v[5];
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
} curandStateXORWOW_t, curandState, curandState_t;

typedef struct curandStatePhilox4_32_10 {
    uint4 ctr, output;
    uint2 key;
    // Which word of `output` comes next.
    uint STATE;
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
} curandStatePhilox4_32_10_t;

template <class State> void __ws_forget_normals(State* state) {
    state->boxmuller_flag = 0;
    state->boxmuller_flag_double = 0;
    state->boxmuller_extra = 0;
    state->boxmuller_extra_double = 0;
}

// XORWOW

const uint __ws_WEYL_STEP = 362437;
// Each subsequence is 2^67 numbers long.
const int __ws_SUBSEQUENCE_BITS = 67;

struct __ws_xorshift { uint a, b, c, d, e; };

__ws_xorshift __ws_step(__ws_xorshift v) {
    uint t = v.a ^ v.a >> 2;
    return {v.b, v.c, v.d, v.e, v.e ^ v.e << 4 ^ t ^ t << 1};
}
__ws_xorshift __ws_load(const uint* v) { return {v[0], v[1], v[2], v[3], v[4]}; }
void __ws_store(uint* v, __ws_xorshift x) { v[0] = x.a; v[1] = x.b; v[2] = x.c; v[3] = x.d; v[4] = x.e; }

// Takes `count` times 2^`power` steps. A step is linear, so a jump is a sum of some of the next 160 states.
__ws_xorshift __ws_jump(__ws_xorshift v, ulong count, int power) {
    for (; count != 0; count &= count - 1) {
        __ws_xorshift sum = {};
        for (int word = 0; word < 5; word++) {
            uint terms = __ws_xorwow_jumps[power + __ws_ctz(count)][word];
            for (int bit = 0; bit < 32; bit++) {
                uint taken = -(terms >> bit & 1);
                sum = {sum.a ^ v.a & taken, sum.b ^ v.b & taken, sum.c ^ v.c & taken, sum.d ^ v.d & taken,
                    sum.e ^ v.e & taken};
                v = __ws_step(v);
            }
        }
        v = sum;
    }
    return v;
}

void skipahead(unsigned long long count, curandStateXORWOW* state) {
    __ws_store(state->v, __ws_jump(__ws_load(state->v), count, 0));
    state->d += __ws_WEYL_STEP * (uint)count;
}
void skipahead_sequence(unsigned long long count, curandStateXORWOW* state) {
    __ws_store(state->v, __ws_jump(__ws_load(state->v), count, __ws_SUBSEQUENCE_BITS));
}
void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
    curandStateXORWOW* state) {
    uint low = 1099087573u * ((uint)seed ^ 0xaad26b49u);
    uint high = 2591861531u * ((uint)(seed >> 32) ^ 0xf7dcefddu);
    __ws_xorshift v = {123456789u + low, 362436069u ^ low, 521288629u + high, 88675123u ^ high, 5783321u + low};
    __ws_store(state->v, __ws_jump(__ws_jump(v, subsequence, __ws_SUBSEQUENCE_BITS), offset, 0));
    state->d = 6615241u + low + high + __ws_WEYL_STEP * (uint)offset;
    __ws_forget_normals(state);
}
uint curand(curandStateXORWOW* state) {
    __ws_xorshift v = __ws_step(__ws_load(state->v));
    __ws_store(state->v, v);
    return v.e + (state->d += __ws_WEYL_STEP);
}

// Philox

uint4 __ws_philox(uint4 x, uint2 key) {
    for (int round = 0; round < 10; round++) {
        x = {__umulhi(0xcd9e8d57u, x.z) ^ x.y ^ key.x, 0xcd9e8d57u * x.z, __umulhi(0xd2511f53u, x.x) ^ x.w ^ key.y,
            0xd2511f53u * x.x};
        key = {key.x + 0x9e3779b9u, key.y + 0xbb67ae85u};
    }
    return x;
}
// Adds to the counter's two halves, and makes the four numbers that belong to it.
void __ws_advance(curandStatePhilox4_32_10* state, ulong low, ulong high) {
    uint4 counter = state->ctr;
    ulong new_low = ((ulong)counter.y << 32 | counter.x) + low;
    ulong new_high = ((ulong)counter.w << 32 | counter.z) + high + (new_low < low);
    counter = {(uint)new_low, (uint)(new_low >> 32), (uint)new_high, (uint)(new_high >> 32)};
    state->ctr = counter;
    state->output = __ws_philox(counter, state->key);
}
void skipahead(unsigned long long count, curandStatePhilox4_32_10* state) {
    uint next = state->STATE + count % 4;
    state->STATE = next % 4;
    __ws_advance(state, count / 4 + next / 4, 0);
}
void skipahead_sequence(unsigned long long count, curandStatePhilox4_32_10* state) { __ws_advance(state, 0, count); }
void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
    curandStatePhilox4_32_10* state) {
    state->ctr = {};
    state->key = {(uint)seed, (uint)(seed >> 32)};
    state->STATE = offset % 4;
    __ws_advance(state, offset / 4, subsequence);
    __ws_forget_normals(state);
}
uint curand(curandStatePhilox4_32_10* state) {
    uint4 output = state->output;
    uint next = state->STATE;
    state->STATE = (next + 1) % 4;
    if (next == 3) __ws_advance(state, 1, 0);
    return next < 2 ? (next == 0 ? output.x : output.y) : (next == 2 ? output.z : output.w);
}
uint4 curand4(curandStatePhilox4_32_10* state) { return {curand(state), curand(state), curand(state), curand(state)}; }

// Distributions. A uniform number lies in (0, 1], and normal ones come in pairs, by Box and Muller's method.

template <class State> float curand_uniform(State* state) { return curand(state) * 0x1p-32f + 0x1p-33f; }
template <class State> double __ws_uniform_of_53_bits(State* state) {
    ulong low = curand(state);
    return (low ^ (ulong)curand(state) << 21) * 0x1p-53 + 0x1p-54;
}
double curand_uniform_double(curandStateXORWOW* state) { return __ws_uniform_of_53_bits(state); }
double curand_uniform_double(curandStatePhilox4_32_10* state) { return curand(state) * 0x1p-32 + 0x1p-32; }
double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
    return {__ws_uniform_of_53_bits(state), __ws_uniform_of_53_bits(state)};
}
float4 curand_uniform4(curandStatePhilox4_32_10* state) {
    return {curand_uniform(state), curand_uniform(state), curand_uniform(state), curand_uniform(state)};
}

// What a state keeps for the next call, which is the second number of a pair.
const int __ws_NORMAL = 1, __ws_LOG_NORMAL = 2;

#define NORMAL(T, ending, uniform) \
    template <class State> T##2 curand_normal2##ending(State* state) { \
        T radius = sqrt(-2 * log(uniform(state))); \
        T half_turns = 2 * uniform(state); \
        return {radius * sinpi(half_turns), radius * cospi(half_turns)}; \
    } \
    template <class State> T curand_normal##ending(State* state) { \
        bool is_kept = state->boxmuller_flag##ending == __ws_NORMAL; \
        state->boxmuller_flag##ending = is_kept ? 0 : __ws_NORMAL; \
        if (is_kept) return state->boxmuller_extra##ending; \
        T##2 pair = curand_normal2##ending(state); \
        state->boxmuller_extra##ending = pair.y; \
        return pair.x; \
    } \
    template <class State> T curand_log_normal##ending(State* state, T mean, T deviation) { \
        bool is_kept = state->boxmuller_flag##ending == __ws_LOG_NORMAL; \
        state->boxmuller_flag##ending = is_kept ? 0 : __ws_LOG_NORMAL; \
        if (is_kept) return state->boxmuller_extra##ending; \
        T##2 pair = curand_normal2##ending(state); \
        state->boxmuller_extra##ending = exp(mean + deviation * pair.y); \
        return exp(mean + deviation * pair.x); \
    }
NORMAL(float, , curand_uniform) NORMAL(double, _double, __ws_uniform_of_53_bits)

float4 curand_normal4(curandStatePhilox4_32_10* state) {
    float2 first = curand_normal2(state);
    float2 second = curand_normal2(state);
    return {first.x, first.y, second.x, second.y};
}
