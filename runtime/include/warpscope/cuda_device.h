/* What a program can ask about its device. Fields that newer toolkits have dropped stay, since courses use them. */
#pragma once

#include <stddef.h>

/* Each attribute, its number, and the field of `cudaDeviceProp` that holds the same value. */
#define WARPSCOPE_CUDA_ATTRIBUTES(ROW) \
    ROW(cudaDevAttrMaxThreadsPerBlock, 1, maxThreadsPerBlock) \
    ROW(cudaDevAttrMaxBlockDimX, 2, maxThreadsDim[0]) \
    ROW(cudaDevAttrMaxBlockDimY, 3, maxThreadsDim[1]) \
    ROW(cudaDevAttrMaxBlockDimZ, 4, maxThreadsDim[2]) \
    ROW(cudaDevAttrMaxGridDimX, 5, maxGridSize[0]) \
    ROW(cudaDevAttrMaxGridDimY, 6, maxGridSize[1]) \
    ROW(cudaDevAttrMaxGridDimZ, 7, maxGridSize[2]) \
    ROW(cudaDevAttrMaxSharedMemoryPerBlock, 8, sharedMemPerBlock) \
    ROW(cudaDevAttrTotalConstantMemory, 9, totalConstMem) \
    ROW(cudaDevAttrWarpSize, 10, warpSize) \
    ROW(cudaDevAttrMaxPitch, 11, memPitch) \
    ROW(cudaDevAttrMaxRegistersPerBlock, 12, regsPerBlock) \
    ROW(cudaDevAttrClockRate, 13, clockRate) \
    ROW(cudaDevAttrTextureAlignment, 14, textureAlignment) \
    ROW(cudaDevAttrGpuOverlap, 15, deviceOverlap) \
    ROW(cudaDevAttrMultiProcessorCount, 16, multiProcessorCount) \
    ROW(cudaDevAttrKernelExecTimeout, 17, kernelExecTimeoutEnabled) \
    ROW(cudaDevAttrIntegrated, 18, integrated) \
    ROW(cudaDevAttrCanMapHostMemory, 19, canMapHostMemory) \
    ROW(cudaDevAttrComputeMode, 20, computeMode) \
    ROW(cudaDevAttrMaxTexture1DWidth, 21, maxTexture1D) \
    ROW(cudaDevAttrMaxTexture2DWidth, 22, maxTexture2D[0]) \
    ROW(cudaDevAttrMaxTexture2DHeight, 23, maxTexture2D[1]) \
    ROW(cudaDevAttrMaxTexture3DWidth, 24, maxTexture3D[0]) \
    ROW(cudaDevAttrMaxTexture3DHeight, 25, maxTexture3D[1]) \
    ROW(cudaDevAttrMaxTexture3DDepth, 26, maxTexture3D[2]) \
    ROW(cudaDevAttrMaxTexture2DLayeredWidth, 27, maxTexture2DLayered[0]) \
    ROW(cudaDevAttrMaxTexture2DLayeredHeight, 28, maxTexture2DLayered[1]) \
    ROW(cudaDevAttrMaxTexture2DLayeredLayers, 29, maxTexture2DLayered[2]) \
    ROW(cudaDevAttrSurfaceAlignment, 30, surfaceAlignment) \
    ROW(cudaDevAttrConcurrentKernels, 31, concurrentKernels) \
    ROW(cudaDevAttrEccEnabled, 32, ECCEnabled) \
    ROW(cudaDevAttrPciBusId, 33, pciBusID) \
    ROW(cudaDevAttrPciDeviceId, 34, pciDeviceID) \
    ROW(cudaDevAttrTccDriver, 35, tccDriver) \
    ROW(cudaDevAttrMemoryClockRate, 36, memoryClockRate) \
    ROW(cudaDevAttrGlobalMemoryBusWidth, 37, memoryBusWidth) \
    ROW(cudaDevAttrL2CacheSize, 38, l2CacheSize) \
    ROW(cudaDevAttrMaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor) \
    ROW(cudaDevAttrAsyncEngineCount, 40, asyncEngineCount) \
    ROW(cudaDevAttrUnifiedAddressing, 41, unifiedAddressing) \
    ROW(cudaDevAttrMaxTexture1DLayeredWidth, 42, maxTexture1DLayered[0]) \
    ROW(cudaDevAttrMaxTexture1DLayeredLayers, 43, maxTexture1DLayered[1]) \
    ROW(cudaDevAttrPciDomainId, 50, pciDomainID) \
    ROW(cudaDevAttrTexturePitchAlignment, 51, texturePitchAlignment) \
    ROW(cudaDevAttrMaxTexture1DLinearWidth, 69, maxTexture1DLinear) \
    ROW(cudaDevAttrComputeCapabilityMajor, 75, major) \
    ROW(cudaDevAttrComputeCapabilityMinor, 76, minor) \
    ROW(cudaDevAttrStreamPrioritiesSupported, 78, streamPrioritiesSupported) \
    ROW(cudaDevAttrGlobalL1CacheSupported, 79, globalL1CacheSupported) \
    ROW(cudaDevAttrLocalL1CacheSupported, 80, localL1CacheSupported) \
    ROW(cudaDevAttrMaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor) \
    ROW(cudaDevAttrMaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor) \
    ROW(cudaDevAttrManagedMemory, 83, managedMemory) \
    ROW(cudaDevAttrIsMultiGpuBoard, 84, isMultiGpuBoard) \
    ROW(cudaDevAttrMultiGpuBoardGroupID, 85, multiGpuBoardGroupID) \
    ROW(cudaDevAttrHostNativeAtomicSupported, 86, hostNativeAtomicSupported) \
    ROW(cudaDevAttrSingleToDoublePrecisionPerfRatio, 87, singleToDoublePrecisionPerfRatio) \
    ROW(cudaDevAttrPageableMemoryAccess, 88, pageableMemoryAccess) \
    ROW(cudaDevAttrConcurrentManagedAccess, 89, concurrentManagedAccess) \
    ROW(cudaDevAttrComputePreemptionSupported, 90, computePreemptionSupported) \
    ROW(cudaDevAttrCanUseHostPointerForRegisteredMem, 91, canUseHostPointerForRegisteredMem) \
    ROW(cudaDevAttrCooperativeLaunch, 95, cooperativeLaunch) \
    ROW(cudaDevAttrCooperativeMultiDeviceLaunch, 96, cooperativeMultiDeviceLaunch) \
    ROW(cudaDevAttrMaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin) \
    ROW(cudaDevAttrHostRegisterSupported, 99, hostRegisterSupported) \
    ROW(cudaDevAttrPageableMemoryAccessUsesHostPageTables, 100, pageableMemoryAccessUsesHostPageTables) \
    ROW(cudaDevAttrDirectManagedMemAccessFromHost, 101, directManagedMemAccessFromHost) \
    ROW(cudaDevAttrMaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor) \
    ROW(cudaDevAttrMaxPersistingL2CacheSize, 108, persistingL2CacheMaxSize) \
    ROW(cudaDevAttrMaxAccessPolicyWindowSize, 109, accessPolicyMaxWindowSize) \
    ROW(cudaDevAttrReservedSharedMemoryPerBlock, 111, reservedSharedMemPerBlock) \
    ROW(cudaDevAttrMemoryPoolsSupported, 115, memoryPoolsSupported) \
    ROW(cudaDevAttrClusterLaunch, 120, clusterLaunch)

#define WARPSCOPE_ENUMERATOR(name, number, field) name = number,
typedef enum cudaDeviceAttr { WARPSCOPE_CUDA_ATTRIBUTES(WARPSCOPE_ENUMERATOR) } cudaDeviceAttr;
#undef WARPSCOPE_ENUMERATOR

typedef struct CUuuid_st {
    char bytes[16];
} cudaUUID_t;

typedef struct cudaDeviceProp {
    char name[256];
    cudaUUID_t uuid;
    size_t totalGlobalMem;
    int maxThreadsPerBlock;
    int maxThreadsDim[3];
    int maxGridSize[3];
    size_t sharedMemPerBlock;
    size_t totalConstMem;
    int warpSize;
    size_t memPitch;
    int regsPerBlock;
    int clockRate;
    size_t textureAlignment;
    int deviceOverlap;
    int multiProcessorCount;
    int kernelExecTimeoutEnabled;
    int integrated;
    int canMapHostMemory;
    int computeMode;
    int maxTexture1D;
    int maxTexture2D[2];
    int maxTexture3D[3];
    int maxTexture2DLayered[3];
    size_t surfaceAlignment;
    int concurrentKernels;
    int ECCEnabled;
    int pciBusID;
    int pciDeviceID;
    int tccDriver;
    int memoryClockRate;
    int memoryBusWidth;
    int l2CacheSize;
    int maxThreadsPerMultiProcessor;
    int asyncEngineCount;
    int unifiedAddressing;
    int maxTexture1DLayered[2];
    int pciDomainID;
    size_t texturePitchAlignment;
    int maxTexture1DLinear;
    int major;
    int minor;
    int streamPrioritiesSupported;
    int globalL1CacheSupported;
    int localL1CacheSupported;
    size_t sharedMemPerMultiprocessor;
    int regsPerMultiprocessor;
    int managedMemory;
    int isMultiGpuBoard;
    int multiGpuBoardGroupID;
    int hostNativeAtomicSupported;
    int singleToDoublePrecisionPerfRatio;
    int pageableMemoryAccess;
    int concurrentManagedAccess;
    int computePreemptionSupported;
    int canUseHostPointerForRegisteredMem;
    int cooperativeLaunch;
    int cooperativeMultiDeviceLaunch;
    size_t sharedMemPerBlockOptin;
    int hostRegisterSupported;
    int pageableMemoryAccessUsesHostPageTables;
    int directManagedMemAccessFromHost;
    int maxBlocksPerMultiProcessor;
    int persistingL2CacheMaxSize;
    int accessPolicyMaxWindowSize;
    size_t reservedSharedMemPerBlock;
    int memoryPoolsSupported;
    int clusterLaunch;
} cudaDeviceProp;
