// Texture objects over arrays, pitched rows and linear memory; a surface; and what CUDA refuses.
#include <cstdio>

const int W = 8, H = 4, D = 3;

__global__ void sample(cudaTextureObject_t flat, cudaTextureObject_t rows, cudaTextureObject_t line,
                       cudaTextureObject_t volume, float* out) {
    int i = threadIdx.x;
    out[i] = tex2D<float>(flat, i * 0.2f - 0.3f, 0.4f);
    out[8 + i] = tex2D<float>(rows, i + 1.5f, 2.5f);
    out[16 + i] = tex1Dfetch<uchar4>(line, i).z;
    out[24 + i] = tex3D<float>(volume, i + 0.5f, 1.5f, 1.75f);
}

__global__ void negate(cudaSurfaceObject_t surface) {
    int x = threadIdx.x * sizeof(float);
    surf2Dwrite(-surf2Dread<float>(surface, x, threadIdx.y), surface, x, threadIdx.y);
}

cudaTextureObject_t make(cudaResourceDesc resource, cudaTextureFilterMode filter, cudaTextureAddressMode edge,
                         bool is_normalized) {
    cudaTextureDesc sampling = {};
    sampling.addressMode[0] = sampling.addressMode[1] = sampling.addressMode[2] = edge;
    sampling.filterMode = filter;
    sampling.normalizedCoords = is_normalized;
    cudaTextureObject_t object = 0;
    printf("%s\n", cudaGetErrorName(cudaCreateTextureObject(&object, &resource, &sampling, nullptr)));
    return object;
}

int main() {
    float cells[D][H][W];
    for (int i = 0; i < D * H * W; i++) (&cells[0][0][0])[i] = i;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();

    cudaResourceDesc flat = {};
    flat.resType = cudaResourceTypeArray;
    cudaMallocArray(&flat.res.array.array, &format, W, H, cudaArraySurfaceLoadStore);
    cudaMemcpy2DToArray(flat.res.array.array, 0, 0, cells, W * 4, W * 4, H, cudaMemcpyHostToDevice);

    cudaResourceDesc rows = {};
    rows.resType = cudaResourceTypePitch2D;
    rows.res.pitch2D = {nullptr, format, W, H, 0};
    cudaMallocPitch(&rows.res.pitch2D.devPtr, &rows.res.pitch2D.pitchInBytes, W * 4, H);
    cudaMemcpy2D(rows.res.pitch2D.devPtr, rows.res.pitch2D.pitchInBytes, cells, W * 4, W * 4, H, cudaMemcpyDefault);

    unsigned char bytes[32];
    for (int i = 0; i < 32; i++) bytes[i] = 3 * i;
    cudaResourceDesc line = {};
    line.resType = cudaResourceTypeLinear;
    line.res.linear = {nullptr, cudaCreateChannelDesc<uchar4>(), sizeof bytes};
    cudaMalloc(&line.res.linear.devPtr, sizeof bytes);
    cudaMemcpy(line.res.linear.devPtr, bytes, sizeof bytes, cudaMemcpyHostToDevice);

    cudaResourceDesc volume = {};
    cudaMalloc3DArray(&volume.res.array.array, &format, make_cudaExtent(W, H, D));
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(cells, W * 4, W, H);
    copy.dstArray = volume.res.array.array;
    copy.extent = make_cudaExtent(W, H, D);
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);

    cudaTextureObject_t first = make(flat, cudaFilterModeLinear, cudaAddressModeWrap, true);
    cudaTextureObject_t second = make(rows, cudaFilterModePoint, cudaAddressModeBorder, false);
    cudaTextureObject_t third = make(line, cudaFilterModePoint, cudaAddressModeClamp, false);
    cudaTextureObject_t fourth = make(volume, cudaFilterModeLinear, cudaAddressModeClamp, false);
    float *out, host[32];
    cudaMalloc(&out, sizeof host);
    sample<<<1, 8>>>(first, second, third, fourth, out);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    for (int i = 0; i < 32; i++) printf("%.1f%c", host[i], i % 8 == 7 ? '\n' : ' ');

    cudaSurfaceObject_t surface;
    cudaCreateSurfaceObject(&surface, &flat);
    negate<<<1, dim3(W, H)>>>(surface);
    cudaMemcpy2DFromArray(host, 8, flat.res.array.array, 12, 1, 8, 2, cudaMemcpyDeviceToHost);
    printf("%g %g %g %g\n", host[0], host[1], host[2], host[3]);

    cudaArray_t refused;
    cudaChannelFormatDesc three = cudaCreateChannelDesc(32, 32, 32, 0, cudaChannelFormatKindFloat);
    printf("%s\n", cudaGetErrorName(cudaMallocArray(&refused, &three, W, H)));
    printf("%s\n", cudaGetErrorName(cudaMallocArray(&refused, &format, 200000, H)));
    rows.res.pitch2D.desc = cudaCreateChannelDesc<int>();
    make(rows, cudaFilterModeLinear, cudaAddressModeClamp, false);
    rows.res.pitch2D.pitchInBytes = 36;
    make(rows, cudaFilterModePoint, cudaAddressModeClamp, false);
    printf("%s\n", cudaGetErrorName(cudaDestroyTextureObject(first)));
    printf("%s\n", cudaGetErrorName(cudaFreeArray(flat.res.array.array)));
}
