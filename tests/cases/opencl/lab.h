// What every program here starts with.
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void set_up(void) {
    cl_platform_id platform;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
}

static cl_kernel kernel_of(const char* source, const char* name) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    clReleaseProgram(program);
    return kernel;
}

static cl_mem ints(size_t count, int* first) {
    return clCreateBuffer(context, first ? CL_MEM_COPY_HOST_PTR : 0, count * sizeof(int), first, NULL);
}

static void show(const char* label, cl_mem buffer, size_t count) {
    int values[64];
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof(int), values, 0, NULL, NULL);
    printf("%s:", label);
    for (size_t i = 0; i < count; i++) printf(" %d", values[i]);
    printf("\n");
}
