/* The runtime's calls that warpscope answers as they come: each with its parameters, and the names that it passes on.
 *
 * The includer defines CALL and DEFAULT. cuda_runtime_api.h makes declarations of these rows, and the runtime makes
 * definitions. src/exec/cuda has a row of the same name for each. */

/* Devices */
CALL(cudaGetDeviceCount, (int* count), count)
CALL(cudaGetDevice, (int* device), device)
CALL(cudaSetDevice, (int device), device)
CALL(cudaChooseDevice, (int* device, const cudaDeviceProp* wanted), device, wanted)
CALL(cudaDeviceGetAttribute, (int* value, cudaDeviceAttr attribute, int device), value, attribute, device)
CALL(cudaSetDeviceFlags, (unsigned flags), flags)
CALL(cudaGetDeviceFlags, (unsigned* flags), flags)
CALL(cudaDeviceSetLimit, (cudaLimit limit, size_t value), limit, value)
CALL(cudaDeviceGetLimit, (size_t* value, cudaLimit limit), value, limit)
CALL(cudaDeviceSetCacheConfig, (cudaFuncCache preference), preference)
CALL(cudaDeviceGetCacheConfig, (cudaFuncCache* preference), preference)
CALL(cudaDeviceSetSharedMemConfig, (cudaSharedMemConfig banks), banks)
CALL(cudaDeviceGetSharedMemConfig, (cudaSharedMemConfig* banks), banks)
CALL(cudaDeviceCanAccessPeer, (int* can, int device, int peer), can, device, peer)
CALL(cudaDeviceEnablePeerAccess, (int peer, unsigned flags), peer, flags)
CALL(cudaDeviceDisablePeerAccess, (int peer), peer)
CALL(cudaDeviceGetStreamPriorityRange, (int* least, int* greatest), least, greatest)
CALL(cudaDriverGetVersion, (int* version), version)
CALL(cudaRuntimeGetVersion, (int* version), version)
CALL(cudaDeviceSynchronize, (void), 0)
CALL(cudaDeviceReset, (void), 0)
CALL(cudaProfilerStart, (void), 0)
CALL(cudaProfilerStop, (void), 0)

/* Older spellings */
CALL(cudaThreadSynchronize, (void), 0)
CALL(cudaThreadExit, (void), 0)
CALL(cudaThreadSetLimit, (cudaLimit limit, size_t value), limit, value)
CALL(cudaThreadGetLimit, (size_t* value, cudaLimit limit), value, limit)
CALL(cudaThreadSetCacheConfig, (cudaFuncCache preference), preference)

/* Errors */
CALL(cudaGetLastError, (void), 0)
CALL(cudaPeekAtLastError, (void), 0)

/* Allocation */
CALL(cudaMalloc, (void** pointer, size_t bytes), pointer, bytes)
CALL(cudaMallocAsync, (void** pointer, size_t bytes, cudaStream_t stream), pointer, bytes, stream)
CALL(cudaMallocPitch, (void** pointer, size_t* pitch, size_t width, size_t height), pointer, pitch, width, height)
CALL(cudaMalloc3D, (cudaPitchedPtr* pointer, cudaExtent extent), pointer, extent.width, extent.height, extent.depth)
CALL(cudaMallocManaged, (void** pointer, size_t bytes, unsigned flags DEFAULT(cudaMemAttachGlobal)),
     pointer, bytes, flags)
CALL(cudaMallocHost, (void** pointer, size_t bytes), pointer, bytes)
CALL(cudaHostAlloc, (void** pointer, size_t bytes, unsigned flags), pointer, bytes, flags)
CALL(cudaFree, (void* pointer), pointer)
CALL(cudaFreeAsync, (void* pointer, cudaStream_t stream), pointer, stream)
CALL(cudaFreeHost, (void* pointer), pointer)
CALL(cudaHostRegister, (void* pointer, size_t bytes, unsigned flags), pointer, bytes, flags)
CALL(cudaHostUnregister, (void* pointer), pointer)
CALL(cudaHostGetDevicePointer, (void** pointer, void* host, unsigned flags), pointer, host, flags)
CALL(cudaPointerGetAttributes, (cudaPointerAttributes* attributes, const void* pointer), attributes, pointer)
CALL(cudaMemGetInfo, (size_t* available, size_t* total), available, total)
CALL(cudaMemPrefetchAsync, (const void* pointer, size_t bytes, int device, cudaStream_t stream DEFAULT(0)),
     pointer, bytes, device, stream)
CALL(cudaMemAdvise, (const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device),
     pointer, bytes, device, advice)
CALL(cudaStreamAttachMemAsync,
     (cudaStream_t stream, void* pointer, size_t bytes DEFAULT(0), unsigned flags DEFAULT(cudaMemAttachSingle)),
     pointer, bytes, stream, flags)

/* Copies and fills. Each passes on its stream last, so that the form with no stream is the same call. */
CALL(cudaMemcpy, (void* to, const void* from, size_t bytes, cudaMemcpyKind kind), to, from, bytes, kind, 0)
CALL(cudaMemcpyAsync, (void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream DEFAULT(0)),
     to, from, bytes, kind, stream)
CALL(cudaMemcpy2D,
     (void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
      cudaMemcpyKind kind),
     to, to_pitch, from, from_pitch, width, height, kind, 0)
CALL(cudaMemcpy2DAsync,
     (void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
      cudaMemcpyKind kind, cudaStream_t stream DEFAULT(0)),
     to, to_pitch, from, from_pitch, width, height, kind, stream)
CALL(cudaMemcpy3D, (const cudaMemcpy3DParms* copy), copy, 0)
CALL(cudaMemcpy3DAsync, (const cudaMemcpy3DParms* copy, cudaStream_t stream DEFAULT(0)), copy, stream)
CALL(cudaMemcpyToSymbol,
     (const void* symbol, const void* from, size_t bytes, size_t offset DEFAULT(0),
      cudaMemcpyKind kind DEFAULT(cudaMemcpyHostToDevice)),
     symbol, from, bytes, offset, kind, 0)
CALL(cudaMemcpyToSymbolAsync,
     (const void* symbol, const void* from, size_t bytes, size_t offset DEFAULT(0),
      cudaMemcpyKind kind DEFAULT(cudaMemcpyHostToDevice), cudaStream_t stream DEFAULT(0)),
     symbol, from, bytes, offset, kind, stream)
CALL(cudaMemcpyFromSymbol,
     (void* to, const void* symbol, size_t bytes, size_t offset DEFAULT(0),
      cudaMemcpyKind kind DEFAULT(cudaMemcpyDeviceToHost)),
     symbol, to, bytes, offset, kind, 0)
CALL(cudaMemcpyFromSymbolAsync,
     (void* to, const void* symbol, size_t bytes, size_t offset DEFAULT(0),
      cudaMemcpyKind kind DEFAULT(cudaMemcpyDeviceToHost), cudaStream_t stream DEFAULT(0)),
     symbol, to, bytes, offset, kind, stream)
CALL(cudaGetSymbolAddress, (void** pointer, const void* symbol), pointer, symbol)
CALL(cudaGetSymbolSize, (size_t* bytes, const void* symbol), bytes, symbol)
CALL(cudaMemset, (void* to, int value, size_t bytes), to, bytes, value, bytes, 1, 0)
CALL(cudaMemsetAsync, (void* to, int value, size_t bytes, cudaStream_t stream DEFAULT(0)),
     to, bytes, value, bytes, 1, stream)
CALL(cudaMemset2D, (void* to, size_t pitch, int value, size_t width, size_t height),
     to, pitch, value, width, height, 0)
CALL(cudaMemset2DAsync,
     (void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream DEFAULT(0)),
     to, pitch, value, width, height, stream)
CALL(cudaMemset3D, (cudaPitchedPtr to, int value, cudaExtent extent),
     to.ptr, to.pitch, to.ysize, value, extent.width, extent.height, extent.depth)

/* Arrays. Each copy passes on its array, the place in it, the other side with its pitch, and then the size. */
CALL(cudaMallocArray,
     (cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height DEFAULT(0),
      unsigned flags DEFAULT(0)),
     array, format, width, height, 0, flags)
CALL(cudaMalloc3DArray,
     (cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent, unsigned flags DEFAULT(0)),
     array, format, extent.width, extent.height, extent.depth, flags)
CALL(cudaFreeArray, (cudaArray_t array), array)
CALL(cudaGetChannelDesc, (cudaChannelFormatDesc* format, cudaArray_const_t array), array, format, 0, 0)
CALL(cudaArrayGetInfo, (cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags, cudaArray_t array),
     array, format, extent, flags)
CALL(cudaMemcpyToArray, (cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind),
     to, x, y, from, bytes, kind, 0)
CALL(cudaMemcpyToArrayAsync,
     (cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind,
      cudaStream_t stream DEFAULT(0)),
     to, x, y, from, bytes, kind, stream)
CALL(cudaMemcpyFromArray, (void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, cudaMemcpyKind kind),
     from, x, y, to, bytes, kind, 0)
CALL(cudaMemcpyFromArrayAsync,
     (void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, cudaMemcpyKind kind,
      cudaStream_t stream DEFAULT(0)),
     from, x, y, to, bytes, kind, stream)
CALL(cudaMemcpy2DToArray,
     (cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width, size_t height,
      cudaMemcpyKind kind),
     to, x, y, from, pitch, width, height, kind, 0)
CALL(cudaMemcpy2DToArrayAsync,
     (cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width, size_t height,
      cudaMemcpyKind kind, cudaStream_t stream DEFAULT(0)),
     to, x, y, from, pitch, width, height, kind, stream)
CALL(cudaMemcpy2DFromArray,
     (void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height,
      cudaMemcpyKind kind),
     from, x, y, to, pitch, width, height, kind, 0)
CALL(cudaMemcpy2DFromArrayAsync,
     (void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height,
      cudaMemcpyKind kind, cudaStream_t stream DEFAULT(0)),
     from, x, y, to, pitch, width, height, kind, stream)

/* Textures and surfaces */
CALL(cudaCreateTextureObject,
     (cudaTextureObject_t* object, const cudaResourceDesc* resource, const cudaTextureDesc* sampling,
      const cudaResourceViewDesc* view),
     object, resource, sampling, view)
CALL(cudaDestroyTextureObject, (cudaTextureObject_t object), object)
CALL(cudaCreateSurfaceObject, (cudaSurfaceObject_t* object, const cudaResourceDesc* resource), object, resource)
CALL(cudaDestroySurfaceObject, (cudaSurfaceObject_t object), object)
CALL(cudaBindTexture,
     (size_t* offset, const textureReference* reference, const void* memory, const cudaChannelFormatDesc* format,
      size_t bytes DEFAULT(UINT_MAX)),
     reference, offset, memory, format, bytes)
CALL(cudaBindTexture2D,
     (size_t* offset, const textureReference* reference, const void* memory, const cudaChannelFormatDesc* format,
      size_t width, size_t height, size_t pitch),
     reference, offset, memory, format, width, height, pitch)
CALL(cudaBindTextureToArray,
     (const textureReference* reference, cudaArray_const_t array, const cudaChannelFormatDesc* format),
     reference, array, format)
CALL(cudaBindSurfaceToArray,
     (const surfaceReference* reference, cudaArray_const_t array, const cudaChannelFormatDesc* format),
     reference, array, format)
CALL(cudaUnbindTexture, (const textureReference* reference), reference)

/* Streams */
CALL(cudaStreamCreate, (cudaStream_t* stream), stream, 0, 0)
CALL(cudaStreamCreateWithFlags, (cudaStream_t* stream, unsigned flags), stream, flags, 0)
CALL(cudaStreamCreateWithPriority, (cudaStream_t* stream, unsigned flags, int priority), stream, flags, priority)
CALL(cudaStreamGetFlags, (cudaStream_t stream, unsigned* flags), stream, flags)
CALL(cudaStreamGetPriority, (cudaStream_t stream, int* priority), stream, priority)
CALL(cudaStreamDestroy, (cudaStream_t stream), stream)
CALL(cudaStreamSynchronize, (cudaStream_t stream), stream)
CALL(cudaStreamQuery, (cudaStream_t stream), stream)
CALL(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags DEFAULT(0)), stream, event, flags)

/* Events */
CALL(cudaEventCreate, (cudaEvent_t* event), event, 0)
CALL(cudaEventCreateWithFlags, (cudaEvent_t* event, unsigned flags), event, flags)
CALL(cudaEventDestroy, (cudaEvent_t event), event)
CALL(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream DEFAULT(0)), event, stream)
CALL(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream DEFAULT(0), unsigned flags DEFAULT(0)),
     event, stream, flags)
CALL(cudaEventSynchronize, (cudaEvent_t event), event)
CALL(cudaEventQuery, (cudaEvent_t event), event)
CALL(cudaEventElapsedTime, (float* milliseconds, cudaEvent_t start, cudaEvent_t end), milliseconds, start, end)

/* Kernels. A program names one by its stub, and warpscope knows it by its description. */
CALL(cudaLaunchKernel,
     (const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared DEFAULT(0),
      cudaStream_t stream DEFAULT(0)),
     kernel_of(stub), grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream, arguments)
CALL(cudaLaunchCooperativeKernel,
     (const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared DEFAULT(0),
      cudaStream_t stream DEFAULT(0)),
     kernel_of(stub), grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream, arguments)
CALL(cudaFuncSetAttribute, (const void* stub, cudaFuncAttribute attribute, int value),
     kernel_of(stub), attribute, value)
CALL(cudaFuncGetAttributes, (cudaFuncAttributes* attributes, const void* stub), kernel_of(stub), attributes)
CALL(cudaFuncSetCacheConfig, (const void* stub, cudaFuncCache preference), kernel_of(stub), preference)
CALL(cudaFuncSetSharedMemConfig, (const void* stub, cudaSharedMemConfig banks), kernel_of(stub), banks)
CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, (int* blocks, const void* stub, int threads, size_t shared),
     kernel_of(stub), blocks, threads, shared)
