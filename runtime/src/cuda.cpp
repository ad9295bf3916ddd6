// libcudart: the CUDA runtime that a program links. It forwards each call to warpscope.
//
// It uses nothing of the C++ library, so that it builds in a moment and links into a C program.

#include <cuda_runtime_api.h>
#include <warpscope/cuda_stubs.h>

#include "channel.h"
#include "system.cpp"

using namespace __warpscope;

namespace {

const char* const API_NAME = "cuda";

// The most that CUDA allows a kernel's parameters to take.
const size_t MOST_ARGUMENT_BYTES = 32764;
// A launch's arguments may themselves come from functions that launch.
const int MOST_NESTED_LAUNCHES = 16;

struct Configuration {
    CallSite site;
    Word words[8];
};

__thread Configuration configurations[MOST_NESTED_LAUNCHES];
__thread int configured;
const Registration* registrations;

const Kernel* kernel_of(const void* stub) {
    for (const Registration* each = registrations; each; each = each->next) {
        if (each->describe()->stub == stub) return each->describe();
    }
    return nullptr;
}

// warpscope explains the fault, and says to go on if it was only its own protection of managed memory.
bool report_fault(int signal, Word address) {
    if (is_in_call) return false;
    const Word words[] = {(Word)signal, address};
    return request("hostFault", words, 2) != 0;
}

// This runs before the program's own static constructors, which may already use the GPU.
__attribute__((constructor(101))) void start(int count, char** arguments) {
    if (!socket_path()) restart_under(WARPSCOPE_PROGRAM, count, arguments);
    catch_faults(report_fault);
}

}

namespace __warpscope {

Registration::Registration(const Kernel* (*describe)()) : describe(describe), next(registrations) {
    registrations = this;
}

void configure(const char* file, int line, dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
    if (configured == MOST_NESTED_LAUNCHES) give_up("launches are nested too deeply in each other's arguments");
    configurations[configured++] = {{"launch", file, line, true},
                                    {grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, (Word)stream}};
}

void launch_configured(const Kernel* kernel, const Argument* arguments, size_t count) {
    if (configured == 0) {
        call("launchUnconfigured", kernel);
        return;
    }
    const Configuration& configuration = configurations[--configured];
    Word words[9] = {(Word)kernel};
    memcpy(words + 1, configuration.words, sizeof configuration.words);

    // Each argument goes as its length and then its bytes.
    size_t length = 0;
    for (size_t index = 0; index < count; index++) length += sizeof(Word) + arguments[index].length;
    if (length > MOST_ARGUMENT_BYTES + count * sizeof(Word)) {
        give_up("a kernel's parameters may take 32,764 bytes at most: pass large ones through a pointer");
    }
    char* packed = (char*)__builtin_alloca(length);
    char* next = packed;
    for (size_t index = 0; index < count; index++) {
        const Word bytes = arguments[index].length;
        memcpy(next, &bytes, sizeof bytes);
        if (bytes > 0) memcpy(next + sizeof bytes, arguments[index].bytes, bytes);
        next += sizeof bytes + bytes;
    }
    next_site = configuration.site;
    request("launch", words, 9, {packed, length});
}

void* register_variable(const Module* module, const char* name, const char* file, int line, const void* shadow,
                        size_t length, bool has_initializer, bool is_managed) {
    next_site = {"registerVariable", file, line, false};
    void* address = nullptr;
    call("registerVariable", &address, module, name, shadow, length, has_initializer, is_managed);
    return address;
}

}

extern "C" {

void __warpscope_cuda_site(const char* name, const char* file, int line, int is_result_discarded) {
    next_site = {name, file, line, is_result_discarded != 0};
}

#define DEFAULT(value)
#define CALL(name, parameters, ...) \
    cudaError_t name parameters { return (cudaError_t)call(#name, __VA_ARGS__); }
#include <warpscope/cuda_calls.h>

const char* cudaGetErrorName(cudaError_t error) {
#define NAME(name, code, text) if (error == code) return #name;
    WARPSCOPE_CUDA_ERRORS(NAME)
    return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
#define DESCRIBE(name, code, text) if (error == code) return text;
    WARPSCOPE_CUDA_ERRORS(DESCRIBE)
    return "unrecognized error code";
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    cudaDeviceProp found = {};
    int attributes[128] = {};
    const int count = sizeof attributes / sizeof *attributes;
    const Word status =
        call("cudaGetDeviceProperties", properties, device, found.name, &found.totalGlobalMem, attributes, count);
    if (status != cudaSuccess) return (cudaError_t)status;
#define COPY(name, number, field) found.field = attributes[number];
    WARPSCOPE_CUDA_ATTRIBUTES(COPY)
    *properties = found;
    return cudaSuccess;
}

// A stream's work is done at once, so a function that comes after it can be called at once too.
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
    const cudaError_t status = (cudaError_t)call("cudaLaunchHostFunc", stream);
    if (status == cudaSuccess) function(data);
    return status;
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned) {
    const cudaError_t status = (cudaError_t)call("cudaStreamAddCallback", stream);
    if (status != cudaErrorInvalidResourceHandle) callback(stream, status, data);
    return status;
}

}
