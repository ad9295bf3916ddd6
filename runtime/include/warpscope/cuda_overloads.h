/* The C++ forms of the runtime's calls, which take typed pointers, variables and kernels. */
#pragma once

extern "C++" {

template <class T> cudaError_t cudaMalloc(T** pointer, size_t bytes) { return cudaMalloc((void**)pointer, bytes); }

template <class T> cudaError_t cudaMallocAsync(T** pointer, size_t bytes, cudaStream_t stream) {
    return cudaMallocAsync((void**)pointer, bytes, stream);
}

template <class T> cudaError_t cudaMallocPitch(T** pointer, size_t* pitch, size_t width, size_t height) {
    return cudaMallocPitch((void**)pointer, pitch, width, height);
}

template <class T> cudaError_t cudaMallocManaged(T** pointer, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
    return cudaMallocManaged((void**)pointer, bytes, flags);
}

template <class T> cudaError_t cudaMallocHost(T** pointer, size_t bytes, unsigned = 0) {
    return cudaMallocHost((void**)pointer, bytes);
}

template <class T> cudaError_t cudaHostAlloc(T** pointer, size_t bytes, unsigned flags) {
    return cudaHostAlloc((void**)pointer, bytes, flags);
}

template <class T> cudaError_t cudaHostGetDevicePointer(T** pointer, void* host, unsigned flags) {
    return cudaHostGetDevicePointer((void**)pointer, host, flags);
}

inline cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation location, unsigned,
                                        cudaStream_t stream = 0) {
    const int device = location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
    return cudaMemPrefetchAsync(pointer, bytes, device, stream);
}

inline cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location) {
    const int device = location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
    return cudaMemAdvise(pointer, bytes, advice, device);
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) { return cudaEventCreateWithFlags(event, flags); }

template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return cudaMemcpyToSymbol((const void*)&symbol, from, bytes, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* from, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
    return cudaMemcpyToSymbolAsync((const void*)&symbol, from, bytes, offset, kind, stream);
}

template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return cudaMemcpyFromSymbol(to, (const void*)&symbol, bytes, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
    return cudaMemcpyFromSymbolAsync(to, (const void*)&symbol, bytes, offset, kind, stream);
}

template <class T> cudaError_t cudaGetSymbolAddress(void** pointer, const T& symbol) {
    return cudaGetSymbolAddress(pointer, (const void*)&symbol);
}

template <class T> cudaError_t cudaGetSymbolSize(size_t* bytes, const T& symbol) {
    return cudaGetSymbolSize(bytes, (const void*)&symbol);
}

template <class T>
cudaError_t cudaLaunchKernel(T* stub, dim3 grid, dim3 block, void** arguments, size_t shared = 0,
                             cudaStream_t stream = 0) {
    return cudaLaunchKernel((const void*)stub, grid, block, arguments, shared, stream);
}

template <class T>
cudaError_t cudaLaunchCooperativeKernel(T* stub, dim3 grid, dim3 block, void** arguments, size_t shared = 0,
                                        cudaStream_t stream = 0) {
    return cudaLaunchCooperativeKernel((const void*)stub, grid, block, arguments, shared, stream);
}

template <class T> cudaError_t cudaFuncSetAttribute(T* stub, cudaFuncAttribute attribute, int value) {
    return cudaFuncSetAttribute((const void*)stub, attribute, value);
}

template <class T> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, T* stub) {
    return cudaFuncGetAttributes(attributes, (const void*)stub);
}

template <class T> cudaError_t cudaFuncSetCacheConfig(T* stub, cudaFuncCache preference) {
    return cudaFuncSetCacheConfig((const void*)stub, preference);
}

template <class T> cudaError_t cudaFuncSetSharedMemConfig(T* stub, cudaSharedMemConfig banks) {
    return cudaFuncSetSharedMemConfig((const void*)stub, banks);
}

template <class T> cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, T stub, int threads, size_t shared) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)stub, threads, shared);
}

template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, T stub, int threads, size_t shared,
                                                                   unsigned) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)stub, threads, shared);
}

/* Finds the largest block among those that keep the most threads resident, and the grid that then fills the GPU. */
template <class SharedFor, class T>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* grid, int* block, T stub, SharedFor shared_for,
                                                           int limit = 0) {
    cudaFuncAttributes attributes;
    cudaError_t status = cudaFuncGetAttributes(&attributes, (const void*)stub);
    if (status != cudaSuccess) return status;
    int warp_size = 0;
    int multiprocessors = 0;
    cudaDeviceGetAttribute(&warp_size, cudaDevAttrWarpSize, 0);
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    if (limit <= 0 || limit > attributes.maxThreadsPerBlock) limit = attributes.maxThreadsPerBlock;

    int most_threads = 0;
    *grid = 0;
    *block = 0;
    for (int warps = (limit + warp_size - 1) / warp_size; warps > 0; warps--) {
        const int threads = warps * warp_size < limit ? warps * warp_size : limit;
        int blocks = 0;
        status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, (const void*)stub, threads, shared_for(threads));
        if (status != cudaSuccess) return status;
        if (blocks * threads > most_threads) {
            most_threads = blocks * threads;
            *grid = blocks * multiprocessors;
            *block = threads;
        }
    }
    return cudaSuccess;
}

template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* grid, int* block, T stub, size_t shared = 0, int limit = 0) {
    return cudaOccupancyMaxPotentialBlockSizeVariableSMem(grid, block, stub, [shared](int) { return shared; }, limit);
}

}
