/* The C++ forms of the texture calls, and the older references, which are variables that a program binds. */
#pragma once

extern "C++" {

/* A type that no texture can hold has no channels, and the call that is given those refuses them. */
template <class T> cudaChannelFormatDesc cudaCreateChannelDesc() { return {0, 0, 0, 0, cudaChannelFormatKindNone}; }

#define WARPSCOPE_CHANNELS(Texel, T, count, kind) \
    template <> inline cudaChannelFormatDesc cudaCreateChannelDesc<Texel>() { \
        const int bits = 8 * sizeof(T); \
        return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, cudaChannelFormatKind##kind}; \
    }
#define WARPSCOPE_TEXELS(name, T, kind) \
    WARPSCOPE_CHANNELS(T, T, 1, kind) \
    WARPSCOPE_CHANNELS(name##1, T, 1, kind) \
    WARPSCOPE_CHANNELS(name##2, T, 2, kind) \
    WARPSCOPE_CHANNELS(name##4, T, 4, kind)
WARPSCOPE_CHANNELS(char, char, 1, Signed)
WARPSCOPE_TEXELS(char, signed char, Signed)
WARPSCOPE_TEXELS(uchar, unsigned char, Unsigned)
WARPSCOPE_TEXELS(short, short, Signed)
WARPSCOPE_TEXELS(ushort, unsigned short, Unsigned)
WARPSCOPE_TEXELS(int, int, Signed)
WARPSCOPE_TEXELS(uint, unsigned, Unsigned)
WARPSCOPE_TEXELS(float, float, Float)
#undef WARPSCOPE_TEXELS
#undef WARPSCOPE_CHANNELS

inline cudaChannelFormatDesc cudaCreateChannelDescHalf() { return {16, 0, 0, 0, cudaChannelFormatKindFloat}; }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() { return {16, 16, 0, 0, cudaChannelFormatKindFloat}; }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() { return {16, 16, 16, 16, cudaChannelFormatKindFloat}; }

/* CUDA 12 has dropped references, so a program is free to use the names `texture` and `surface`. Where it declares a
 * reference, warpscope writes these names in their place. */
template <class T, int Type = cudaTextureType1D, cudaTextureReadMode Mode = cudaReadModeElementType>
struct __warpscope_texture : textureReference {
    explicit __warpscope_texture(int is_normalized = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
                                 cudaTextureAddressMode address = cudaAddressModeClamp)
        : textureReference{is_normalized, filter, {address, address, address}, Mode, cudaCreateChannelDesc<T>()} {}
};

template <class T, int Type = cudaSurfaceType1D> using __warpscope_surface = __warpscope_texture<T, Type>;

inline cudaError_t cudaBindTexture(size_t* offset, const textureReference& reference, const void* memory,
                                   const cudaChannelFormatDesc& format, size_t bytes = UINT_MAX) {
    return cudaBindTexture(offset, &reference, memory, &format, bytes);
}

inline cudaError_t cudaBindTexture(size_t* offset, const textureReference& reference, const void* memory,
                                   size_t bytes = UINT_MAX) {
    return cudaBindTexture(offset, reference, memory, reference.channelDesc, bytes);
}

inline cudaError_t cudaBindTexture2D(size_t* offset, const textureReference& reference, const void* memory,
                                     const cudaChannelFormatDesc& format, size_t width, size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, &reference, memory, &format, width, height, pitch);
}

inline cudaError_t cudaBindTexture2D(size_t* offset, const textureReference& reference, const void* memory,
                                     size_t width, size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, reference, memory, reference.channelDesc, width, height, pitch);
}

inline cudaError_t cudaBindTextureToArray(const textureReference& reference, cudaArray_const_t array,
                                          const cudaChannelFormatDesc& format = {}) {
    return cudaBindTextureToArray(&reference, array, &format);
}

inline cudaError_t cudaBindSurfaceToArray(const surfaceReference& reference, cudaArray_const_t array,
                                          const cudaChannelFormatDesc& format = {}) {
    return cudaBindSurfaceToArray(&reference, array, &format);
}

inline cudaError_t cudaUnbindTexture(const textureReference& reference) { return cudaUnbindTexture(&reference); }

}
