#include "lab.h"

static const char* source =
    "kernel void twice(global const int* in, global int* out, int n) {\n"
    "  int i = get_global_id(0);\n"
    "  if (i < n) out[i] = 2 * in[i];\n"
    "}\n";

int main(void) {
    set_up();
    enum { N = 4096 };
    static int host[N];
    int n = N;
    size_t global = N, local = 64;
    cl_kernel twice = kernel_of(source, "twice");
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof host, host, NULL);
    cl_mem out = clCreateBuffer(context, 0, sizeof host, NULL, NULL);
    clSetKernelArg(twice, 0, sizeof in, &in);
    clSetKernelArg(twice, 1, sizeof out, &out);
    clSetKernelArg(twice, 2, sizeof n, &n);
    clEnqueueNDRangeKernel(queue, twice, 1, NULL, &global, &local, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL);
    printf("%d\n", host[N / 2]);
    return clFinish(queue) != CL_SUCCESS;
}
