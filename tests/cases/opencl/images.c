// Images and samplers.
#include "lab.h"

static const char* source =
    "kernel void grow(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {\n"
    "  int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "  float2 place = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(to));\n"
    "  write_imagef(to, at, read_imagef(from, sampler, place));\n"
    "}\n";

int main(void) {
    set_up();
    cl_kernel grow = kernel_of(source, "grow");
    // Each row has two texels and a gap.
    float small[] = {0, 16, -1, 32, 48, -1}, large[8];
    cl_image_format grey = {CL_R, CL_FLOAT}, colour = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 4, 2};
    cl_mem from = clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &grey, 2, 2, 3 * sizeof(float), small, NULL);
    cl_mem to = clCreateImage(context, CL_MEM_WRITE_ONLY, &grey, &shape, NULL, NULL);
    cl_sampler sampler = clCreateSampler(context, CL_TRUE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, NULL);
    clSetKernelArg(grow, 0, sizeof from, &from);
    clSetKernelArg(grow, 1, sizeof sampler, &sampler);
    clSetKernelArg(grow, 2, sizeof to, &to);
    size_t origin[] = {0, 0, 0}, all[] = {4, 2, 1}, inner[] = {2, 1, 0}, two[] = {2, 1, 1}, pitch;
    clEnqueueNDRangeKernel(queue, grow, 2, NULL, all, NULL, 0, NULL, NULL);
    clEnqueueReadImage(queue, to, CL_TRUE, origin, all, 0, 0, large, 0, NULL, NULL);
    for (int i = 0; i < 8; i++) printf("%g%c", large[i], i < 7 ? ' ' : '\n');

    float orange[] = {1, 0.6f, 0, 1};
    int texels[] = {1, 2, 3, 4, 5, 6, 7, 8};
    cl_mem picture = clCreateImage(context, 0, &colour, &shape, NULL, NULL), flat = ints(8, texels);
    clEnqueueCopyBufferToImage(queue, flat, picture, 0, origin, all, 0, NULL, NULL);
    clEnqueueFillImage(queue, picture, orange, origin, two, 0, NULL, NULL);
    clEnqueueCopyImage(queue, picture, picture, origin, inner, two, 0, NULL, NULL);
    unsigned char* mapped =
        clEnqueueMapImage(queue, picture, CL_TRUE, CL_MAP_READ, inner, two, &pitch, NULL, 0, NULL, NULL, NULL);
    printf("%d %d %d %d\n", mapped[4], mapped[5], mapped[6], mapped[7]);
    clEnqueueUnmapMemObject(queue, picture, mapped, 0, NULL, NULL);
    clEnqueueCopyImageToBuffer(queue, picture, flat, origin, all, 0, 0, NULL, NULL);
    show("texels", flat, 8);
    return 0;
}
