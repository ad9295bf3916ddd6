// launch: record<<<1, 32>>>(out = zeros(WORDS),
//     point = iota((5, 7)),
//     linear = texture(iota((5, 7)), linear),
//     wrapped = texture(iota((5, 7)), linear, wrap, normalized),
//     mirrored = texture(iota((5, 7)), mirror, normalized),
//     bordered = texture(iota((5, 7)), linear, border),
//     line = texture(iota(35), linear, normalized),
//     volume = texture(iota((2, 5, 7)), linear),
//     bytes = texture(iota((5, 7)), linear, uchar, fraction),
//     cube = texture(iota((6, 3, 3)), linear),
//     layers = texture(iota((2, 5, 7)), linear),
//     flat = iota(35),
//     canvas = iota((5, 7)))
#include "record.h"

typedef cudaTextureObject_t Texture;

__global__ void record(unsigned* out, Texture point, Texture linear, Texture wrapped, Texture mirrored, Texture bordered,
                       Texture line, Texture volume, Texture bytes, Texture cube, Texture layers, Texture flat,
                       cudaSurfaceObject_t canvas) {
    Recorder r(out);
    for (int i = 0; i < 9; i += 3) {
        float x = between(-1, 8, i), y = between(-1, 6, i + 1), z = between(0, 2, i + 2);
        r.put(tex2D<float>(point, x, y));
        r.put(tex2D<float>(linear, x, y));
        r.put(tex2D<float>(wrapped, x - 3, y - 2));
        r.put(tex2D<float>(mirrored, x - 3, y - 2));
        r.put(tex2D<float>(bordered, x, y));
        r.put(tex1D<float>(line, x / 7));
        r.put(tex3D<float>(volume, x, y, z));
        r.put(tex2D<float>(bytes, x, y));
    }
    int lane = threadIdx.x;
    r.put(tex1Dfetch<float>(flat, 2 * lane - 4));
    r.put(surf2Dread<float>(canvas, 4 * (lane - 4), lane % 7, cudaBoundaryModeZero));
    r.put(surf2Dread<float>(canvas, 4 * (lane - 4), lane % 7, cudaBoundaryModeClamp));
    float x = between(-1, 1, 10), y = between(-1, 1, 11), z = between(-1, 1, 12);
    r.put(texCubemap<float>(cube, x, y, z));
    r.put(tex2DLayered<float>(layers, 7 * x, 5 * y, lane % 3));
    r.put(tex2DLod<float>(linear, 7 * x, 5 * y, 2));
    r.put(tex2Dgather<float4>(point, 4 * x + 3, 3 * y + 2));
}

template <class T> cudaResourceDesc counting(int width, int height, int depth, int flags = 0) {
    std::vector<T> texels(70);
    for (int i = 0; i < 70; i++) texels[i] = i;
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeArray;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
    cudaMalloc3DArray(&resource.res.array.array, &format, make_cudaExtent(width, height, depth), flags);
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(texels.data(), width * sizeof(T), width, height ? height : 1);
    copy.dstArray = resource.res.array.array;
    copy.extent = make_cudaExtent(width, height ? height : 1, depth ? depth : 1);
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
    return resource;
}

Texture sampled(cudaResourceDesc resource, bool is_linear, cudaTextureAddressMode edge = cudaAddressModeClamp, bool is_normalized = false,
                cudaTextureReadMode mode = cudaReadModeElementType) {
    cudaTextureDesc sampling = {};
    for (auto& each : sampling.addressMode) each = edge;
    sampling.filterMode = is_linear ? cudaFilterModeLinear : cudaFilterModePoint;
    sampling.normalizedCoords = is_normalized;
    sampling.readMode = mode;
    Texture made;
    cudaCreateTextureObject(&made, &resource, &sampling, nullptr);
    return made;
}

int main() {
    unsigned* out = results();
    cudaResourceDesc plane = counting<float>(7, 5, 0, cudaArraySurfaceLoadStore);
    cudaSurfaceObject_t canvas;
    cudaCreateSurfaceObject(&canvas, &plane);

    float numbers[35];
    for (int i = 0; i < 35; i++) numbers[i] = i;
    cudaResourceDesc flat = {};
    flat.resType = cudaResourceTypeLinear;
    flat.res.linear.desc = cudaCreateChannelDesc<float>();
    flat.res.linear.sizeInBytes = sizeof(numbers);
    cudaMalloc(&flat.res.linear.devPtr, sizeof(numbers));
    cudaMemcpy(flat.res.linear.devPtr, numbers, sizeof(numbers), cudaMemcpyHostToDevice);

    record<<<1, 32>>>(out, sampled(counting<float>(7, 5, 0, cudaArrayTextureGather), false), sampled(plane, true),
                      sampled(plane, true, cudaAddressModeWrap, true),
                      sampled(plane, false, cudaAddressModeMirror, true), sampled(plane, true, cudaAddressModeBorder),
                      sampled(counting<float>(35, 0, 0), true, cudaAddressModeClamp, true), sampled(counting<float>(7, 5, 2), true),
                      sampled(counting<unsigned char>(7, 5, 0), true, cudaAddressModeClamp, false, cudaReadModeNormalizedFloat),
                      sampled(counting<float>(3, 3, 6, cudaArrayCubemap), true, cudaAddressModeClamp, true),
                      sampled(counting<float>(7, 5, 2, cudaArrayLayered), true), sampled(flat, false), canvas);
    return print(out, 32);
}
