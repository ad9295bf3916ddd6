/* NVTX's ranges and marks label a profiler's timeline. With no profiler attached they do nothing, here as on a GPU. */
#pragma once

typedef unsigned long long nvtxRangeId_t;

static __inline__ void nvtxMarkA(const char* label) { (void)label; }
static __inline__ int nvtxRangePushA(const char* label) { (void)label; return 0; }
static __inline__ int nvtxRangePop(void) { return 0; }
static __inline__ nvtxRangeId_t nvtxRangeStartA(const char* label) { (void)label; return 0; }
static __inline__ void nvtxRangeEnd(nvtxRangeId_t range) { (void)range; }

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
