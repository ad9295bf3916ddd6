/* The CUDA runtime, as warpscope provides it. Every `.cu` file includes this first. */
#pragma once

/* NVIDIA's sample helpers test for this name before they define their device queries. */
#define __CUDA_RUNTIME_H__

#include "cuda_runtime_api.h"

#ifdef __cplusplus
#include "warpscope/cuda_overloads.h"
#include "warpscope/cuda_texture_overloads.h"
#endif

#ifdef __CUDACC__
#include "warpscope/cuda_host_math.h"
#include "warpscope/cuda_stubs.h"
#endif
