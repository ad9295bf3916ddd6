/* `bfloat16` and its pair, as the host has them. */
#pragma once

#include "warpscope/cuda_sixteen_bits.h"

WARPSCOPE_SIXTEEN_BITS(__nv_bfloat16, __nv_bfloat162, bfloat16, 7)

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
