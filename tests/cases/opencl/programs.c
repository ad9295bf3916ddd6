// Binaries, linking, options, logs, ranges with offsets, and the errors that calls give.
#include "lab.h"

static const char* where =
    "constant int scale[] = {1, 100};\n"
    "int place(int axis) { return get_global_id(axis) * scale[axis]; }\n"
    "kernel void where(global int* out) {\n"
    "  int x = get_global_id(0) - get_global_offset(0);\n"
    "  out[x] = 10000 * get_work_dim() + place(0) + place(1) + EXTRA;\n"
    "  if (x == 0) printf(\"from the kernel\\n\");\n"
    "}\n";

static cl_program of(const char* source) { return clCreateProgramWithSource(context, 1, &source, NULL, NULL); }

int main(void) {
    set_up();
    cl_int error;
    cl_mem out = ints(3, NULL);
    cl_program program = of(where);
    clBuildProgram(program, 1, &device, "-D EXTRA=0 -cl-std=CL1.2", NULL, NULL);
    size_t length, offset[] = {5, 7}, size[] = {3, 1}, two[] = {2, 1};
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof length, &length, NULL);
    unsigned char* binary = malloc(length);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    program = clCreateProgramWithBinary(context, 1, &device, &length, (const unsigned char**)&binary, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel;
    clCreateKernelsInProgram(program, 1, &kernel, NULL);
    clSetKernelArg(kernel, 0, sizeof out, &out);
    clEnqueueNDRangeKernel(queue, kernel, 2, offset, size, NULL, 0, NULL, NULL);
    clFinish(queue);
    show("offset", out, 3);

    const char* header_name = "inner/triple.h";
    cl_program header = of("int triple(int x);");
    cl_program parts[] = {of("int triple(int x) { return BY * x; }"),
                          of("#include \"inner/triple.h\"\nkernel void k(global int* x) { x[0] = triple(BY); }")};
    clCompileProgram(parts[0], 0, NULL, "-DBY=3", 0, NULL, NULL, NULL, NULL);
    clCompileProgram(parts[1], 0, NULL, "-DBY=5", 1, &header, &header_name, NULL, NULL);
    cl_kernel linked = clCreateKernel(clLinkProgram(context, 0, NULL, NULL, 2, parts, NULL, NULL, NULL), "k", NULL);
    clSetKernelArg(linked, 0, sizeof out, &out);
    clEnqueueTask(queue, linked, 0, NULL, NULL);
    show("linked", out, 1);

    static char log[1 << 16];
    cl_program broken = of("kernel void k(global int* x) { x[0] = missing_name; }");
    printf("build %d", clBuildProgram(broken, 0, NULL, NULL, NULL, NULL));
    clGetProgramBuildInfo(broken, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    printf(", logged %d\n", strstr(log, "missing_name") != NULL);
    printf("no header %d\n", clBuildProgram(of("#include \"absent.h\"\nkernel void k() {}"), 0, NULL, NULL, NULL, NULL));
    printf("no kernels %d\n", clBuildProgram(of("int helper(void) { return 1; }"), 0, NULL, NULL, NULL, NULL));
    cl_kernel absent = clCreateKernel(program, "there", &error);
    printf("name %d %d\n", error, absent == NULL);
    printf("index %d\n", clSetKernelArg(kernel, 1, sizeof out, &out));
    printf("size %d\n", clSetKernelArg(kernel, 0, 2, &out));
    printf("dimensions %d\n", clEnqueueNDRangeKernel(queue, kernel, 4, NULL, size, NULL, 0, NULL, NULL));
    printf("uneven %d\n", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, size, two, 0, NULL, NULL));
    printf("too far %d\n", clEnqueueReadBuffer(queue, out, CL_TRUE, 4, 12, log, 0, NULL, NULL));
    printf("overlap %d\n", clEnqueueCopyBuffer(queue, out, out, 0, 4, 8, 0, NULL, NULL));
    cl_mem empty = clCreateBuffer(context, 0, 0, NULL, &error);
    printf("empty %d %d\n", error, empty == NULL);
    return 0;
}
