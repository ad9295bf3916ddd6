// launch: record<<<1, 32>>>(out = zeros(WORDS))
#include <cuda_bf16.h>
#include <mma.h>
#include "record.h"
using namespace nvcuda::wmma;

// The products of these small whole numbers are exact, so this shows which lane holds which element.
template <int M, int N, int K, class T, class Stored, class Sum, class OfA, class OfB> __device__ void multiply(Recorder& r) {
    __shared__ __align__(32) Stored a[512], b[512];
    __shared__ __align__(32) Sum c[256];
    for (int i = threadIdx.x; i < 512; i += 32) {
        a[i] = (Stored)(float)((int)(scrambled(i) % 15) - 7);
        b[i] = (Stored)(float)((int)(scrambled(i + 512) % 15) - 7);
    }
    __syncwarp();
    fragment<matrix_a, M, N, K, T, OfA> left;
    fragment<matrix_b, M, N, K, T, OfB> right;
    fragment<accumulator, M, N, K, Sum> sum;
    fill_fragment(sum, (Sum)1.0f);
    load_matrix_sync(left, a, std::is_same<OfA, row_major>::value ? K : M);
    load_matrix_sync(right, b, std::is_same<OfB, row_major>::value ? N : K);
    mma_sync(sum, left, right, sum);
    r.put(left.num_elements | right.num_elements << 8 | sum.num_elements << 16);
    for (int i = 0; i < sum.num_elements; i++) r.put((int)(float)sum.x[i]);
    store_matrix_sync(c, sum, M, mem_col_major);
    __syncwarp();
    for (int i = threadIdx.x; i < 256; i += 128) r.put((int)(float)c[i]);
}

// These sums are rounded.
template <class T, class Sum> __device__ void round_sums(Recorder& r) {
    __shared__ __align__(32) T a[256], b[256];
    for (int i = threadIdx.x; i < 256; i += 32) {
        a[i] = ldexpf(between(-1, 1, i), scrambled(i + 600) % 8);
        b[i] = between(-1, 1, i + 256);
    }
    __syncwarp();
    fragment<matrix_a, 16, 16, 16, T, row_major> left;
    fragment<matrix_b, 16, 16, 16, T, col_major> right;
    fragment<accumulator, 16, 16, 16, Sum> sum;
    fill_fragment(sum, (Sum)0.3f);
    load_matrix_sync(left, a, 16);
    load_matrix_sync(right, b, 16);
    for (int i = 0; i < 2; i++) mma_sync(sum, left, right, sum);
    for (int i = 0; i < 8; i++) r.put(sum.x[i]);
    for (int i = 0; i < 8; i += 3) { r.put(left.x[i]); r.put(right.x[i]); }
}

__global__ void record(unsigned* out) {
    Recorder r(out);
    multiply<16, 16, 16, half, half, float, row_major, col_major>(r);
    multiply<16, 16, 16, half, half, half, col_major, row_major>(r);
    multiply<32, 8, 16, half, half, float, row_major, row_major>(r);
    multiply<8, 32, 16, half, half, float, col_major, col_major>(r);
    multiply<16, 16, 16, __nv_bfloat16, __nv_bfloat16, float, row_major, row_major>(r);
    multiply<16, 16, 16, signed char, signed char, int, row_major, col_major>(r);
    multiply<16, 16, 8, precision::tf32, float, float, row_major, col_major>(r);
    round_sums<half, float>(r);
    round_sums<half, half>(r);
    round_sums<__nv_bfloat16, float>(r);
}

int main() {
    unsigned* out = results();
    record<<<1, 32>>>(out);
    return print(out, 32);
}
