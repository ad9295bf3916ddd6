// The OpenCL runtime. It forwards each call to warpscope, where src/exec/opencl answers it.
//
// One source serves as a library that a program links, as a driver that an ICD loader loads, and in the loader's place.

#include <CL/cl.h>

#include "channel.h"
#include "opencl_python.h"
#include "system.cpp"

namespace {

const char* const API_NAME = "opencl";

// The result of a call that must wait until another thread sets a user event. No status or handle has this value.
const Word STILL_WAITING = 1;

const struct DispatchTable {
#define WS_CALL(version, name, ...) decltype(&::name) name;
#define WS_CREATE(version, result, name, ...) decltype(&::name) name;
#define WS_SPECIAL(version, result, name, ...) decltype(&::name) name;
#define WS_GAP(count) void* gap_of_##count[count];
#include <CL/cl_calls.h>
} dispatch_table = {
#define WS_CALL(version, name, ...) name,
#define WS_CREATE(version, result, name, ...) name,
#define WS_SPECIAL(version, result, name, ...) name,
#define WS_GAP(count) {},
#include <CL/cl_calls.h>
};

// A handle is the address of one of these. A loader expects the table there, and warpscope puts it there.
const DispatchTable* handles[1 << 22];

// warpscope sets this when the program has a callback to run.
Word has_callbacks;
const Python* python;
bool catches_faults;

// The fault may come from warpscope's own protection of memory that a read has yet to fill.
bool report_fault(int signal, Word address) {
    if (is_in_call) return false;
    return call("touchedMemory", address) || call("hostFault", signal, address);
}

// This runs before the program's own static constructors, which may already use OpenCL.
__attribute__((constructor(101))) void start(int count, char** arguments) {
    if (!socket_path()) restart_under(WARPSCOPE_PROGRAM, count, arguments);
    python = find_python();
    // Some languages use such faults for ends of their own.
    catches_faults = !has_fault_handler();
    if (catches_faults) catch_faults(report_fault);
}

// Each takes its arguments in registers, so one that has only two ignores the third.
void run_callbacks() {
    while (has_callbacks) {
        struct {
            void (*function)(Word, Word, Word);
            Word arguments[3];
        } next = {};
        call("nextCallback", &next);
        if (next.function) next.function(next.arguments[0], next.arguments[1], next.arguments[2]);
    }
}

// A call's arguments may themselves make calls, so a few announcements are kept.
const int MOST_ANNOUNCED = 8;
__thread CallSite announced[MOST_ANNOUNCED];
__thread unsigned announced_count;

CallSite site_of(const char* name) {
    CallSite& latest = announced[(announced_count - 1) % MOST_ANNOUNCED];
    CallSite site = {name, nullptr, 0, false};
    if (latest.name && strcmp(latest.name, name) == 0) {
        // Inside the C++ bindings, the stack tells the user's own line.
        if (!strstr(latest.file, "cl.hpp") && !strstr(latest.file, "cl2.hpp")) site = latest;
        latest = {};
        announced_count--;
    } else if (python) {
        find_python_line(*python, site);
    }
    return site;
}

void introduce_once() {
    if (is_connected) return;
    const size_t handle_count = sizeof handles / sizeof *handles;
    call("start", handles, handle_count, &dispatch_table, &has_callbacks, catches_faults);
}

// The calls that may name files are sent with the program's current folder.
bool names_files(const char* name) {
    return !strcmp(name, "clCreateProgramWithSource") || !strcmp(name, "clBuildProgram") ||
           !strcmp(name, "clCompileProgram");
}

// Gives a status, or what the call has made.
Word forward(const char* name, const Word* words, size_t count) {
    const CallSite site = site_of(name);
    introduce_once();
    char folder[4096];
    const bool has_folder = names_files(name) && current_folder(folder, sizeof folder);
    next_site = site;
    Word result = request(name, words, count, {folder, has_folder ? strlen(folder) : 0});
    run_callbacks();
    while (result == STILL_WAITING) {
        sleep_a_moment();
        next_site = {"keepWaiting", site.file, site.line, site.is_result_discarded};
        result = call("keepWaiting");
    }
    return result;
}

template <class... Arguments> Word forward_call(const char* name, Arguments... arguments) {
    const Word words[] = {(Word)arguments...};
    return forward(name, words, sizeof...(arguments));
}

// An error is negative, and an address never is.
void* created(Word result, cl_int* status) {
    const bool has_failed = (int64_t)result < 0;
    if (status) *status = has_failed ? (cl_int)result : CL_SUCCESS;
    return has_failed ? nullptr : (void*)result;
}

}

extern "C" {

void __warpscope_opencl_site(const char* name, const char* file, int line, int is_result_discarded) {
    announced[announced_count++ % MOST_ANNOUNCED] = {name, file, line, is_result_discarded != 0};
}

#define WS_CALL(version, name, parameters, ...) \
    cl_int name parameters { return (cl_int)forward_call(#name, __VA_ARGS__); }
#define WS_CREATE(version, result, name, parameters, ...) \
    result name parameters { return (result)created(forward_call(#name, __VA_ARGS__), status); }
#define WS_SPECIAL(...)
#define WS_GAP(count)
#include <CL/cl_calls.h>

cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    return clGetPlatformIDs(room, platforms, count);
}

void* clGetExtensionFunctionAddress(const char* name) {
    if (!name) return nullptr;
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return (void*)clIcdGetPlatformIDsKHR;
    if (strcmp(name, "clGetPlatformInfo") == 0) return (void*)clGetPlatformInfo;
    if (strcmp(name, "clGetKernelSubGroupInfoKHR") == 0) return (void*)clGetKernelSubGroupInfoKHR;
    return nullptr;
}

void* clGetExtensionFunctionAddressForPlatform(cl_platform_id, const char* name) {
    return clGetExtensionFunctionAddress(name);
}

void* clSVMAlloc(cl_context context, cl_svm_mem_flags, size_t, cl_uint) {
    return created(forward_call("clSVMAlloc", context), nullptr);
}

void clSVMFree(cl_context context, void* memory) {
    if (memory) forward_call("clSVMFree", context);
}

}
