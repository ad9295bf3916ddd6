// Sub-buffers, rectangles, fills, maps and the host's own arrays.
#include "lab.h"

static void gone(cl_mem buffer, void* name) { printf("%s is gone\n", (char*)name); }

int main(void) {
    set_up();
    cl_kernel twice = kernel_of("kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }", "twice");
    size_t four = 4;
    int numbers[2048];
    for (int i = 0; i < 2048; i++) numbers[i] = i;

    cl_mem whole = ints(2048, numbers);
    cl_buffer_region second_half = {1024 * sizeof(int), 8 * sizeof(int)};
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &second_half, NULL);
    clReleaseMemObject(whole);
    clSetKernelArg(twice, 0, sizeof part, &part);
    clEnqueueNDRangeKernel(queue, twice, 1, NULL, &four, NULL, 0, NULL, NULL);
    show("sub-buffer", part, 6);

    int zero = 0, square[4] = {0};
    cl_mem table = ints(16, NULL), source = ints(16, numbers);
    size_t origin[] = {0, 0, 0}, inner[] = {sizeof(int), 1, 0}, size[] = {2 * sizeof(int), 2, 1}, row = 4 * sizeof(int);
    clEnqueueFillBuffer(queue, table, &zero, sizeof zero, 0, 16 * sizeof(int), 0, NULL, NULL);
    clEnqueueWriteBufferRect(queue, table, CL_TRUE, inner, inner, size, row, 0, 10 * sizeof(int), 0, numbers, 0, NULL, NULL);
    clEnqueueCopyBufferRect(queue, source, table, inner, origin, size, row, 0, 3 * row, 0, 0, NULL, NULL);
    clEnqueueCopyBuffer(queue, source, table, 15 * sizeof(int), 3 * sizeof(int), sizeof(int), 0, NULL, NULL);
    show("rectangles", table, 16);
    clEnqueueReadBufferRect(queue, table, CL_TRUE, inner, origin, size, row, 0, 0, 0, square, 0, NULL, NULL);
    printf("middle: %d %d %d %d\n", square[0], square[1], square[2], square[3]);

    cl_mem pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 4 * sizeof(int), NULL, NULL);
    int* mapped = clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_WRITE, 0, 4 * sizeof(int), 0, NULL, NULL, NULL);
    for (int i = 0; i < 4; i++) mapped[i] = 10 + i;
    clEnqueueUnmapMemObject(queue, pinned, mapped, 0, NULL, NULL);
    clSetKernelArg(twice, 0, sizeof pinned, &pinned);
    clEnqueueNDRangeKernel(queue, twice, 1, NULL, &four, NULL, 0, NULL, NULL);
    mapped = clEnqueueMapBuffer(queue, pinned, CL_FALSE, CL_MAP_READ, 8, 8, 0, NULL, NULL, NULL);
    clFinish(queue);
    printf("mapped: %d %d\n", mapped[0], mapped[1]);
    clEnqueueUnmapMemObject(queue, pinned, mapped, 0, NULL, NULL);

    cl_mem own = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof numbers, numbers, NULL);
    clSetKernelArg(twice, 0, sizeof own, &own);
    clEnqueueNDRangeKernel(queue, twice, 1, NULL, &four, NULL, 0, NULL, NULL);
    mapped = clEnqueueMapBuffer(queue, own, CL_TRUE, CL_MAP_READ, 0, sizeof numbers, 0, NULL, NULL, NULL);
    printf("own array: %d %d %d\n", mapped == numbers, numbers[3], numbers[4]);
    clEnqueueUnmapMemObject(queue, own, mapped, 0, NULL, NULL);

    // The queue orders these, so the host need not wait between them.
    clEnqueueReadBuffer(queue, own, CL_FALSE, 0, sizeof numbers, numbers, 0, NULL, NULL);
    clEnqueueWriteBuffer(queue, table, CL_FALSE, 0, 16 * sizeof(int), numbers + 1024, 0, NULL, NULL);
    show("passed on", table, 2);

    cl_mem unused = ints(1, NULL);
    clSetMemObjectDestructorCallback(unused, gone, "unused");
    return clReleaseMemObject(unused);
}
