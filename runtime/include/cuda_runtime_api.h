/* The C interface of the CUDA runtime, as warpscope provides it. */
#pragma once

#include "driver_types.h"

#define CUDART_VERSION 12000

#ifdef __cplusplus
#define WARPSCOPE_DEFAULT(value) = value
extern "C" {
#else
#define WARPSCOPE_DEFAULT(value)
#endif

/* The program may have macros with these two names. */
#pragma push_macro("CALL")
#pragma push_macro("DEFAULT")
#undef CALL
#undef DEFAULT
#define CALL(name, parameters, ...) cudaError_t name parameters;
#define DEFAULT WARPSCOPE_DEFAULT
#include "warpscope/cuda_calls.h"
#undef CALL
#undef DEFAULT
#pragma pop_macro("DEFAULT")
#pragma pop_macro("CALL")

const char* cudaGetErrorName(cudaError_t error);
const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data);
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags);

#ifdef __cplusplus
}
#endif
