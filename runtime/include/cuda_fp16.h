/* `half` and `half2`, as the host has them. */
#pragma once

#include "warpscope/cuda_sixteen_bits.h"

WARPSCOPE_SIXTEEN_BITS(__half, __half2, half, 10)

typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
