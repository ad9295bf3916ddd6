// Textures and surfaces, as objects and as the older references.

enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
const int cudaTextureType1D = 1, cudaTextureType2D = 2, cudaTextureType3D = 3, cudaTextureType1DLayered = 0xf1,
    cudaTextureType2DLayered = 0xf2;
const int cudaTextureTypeCubemap = 0x0c, cudaTextureTypeCubemapLayered = 0xfc;
const int cudaSurfaceType1D = 1, cudaSurfaceType2D = 2, cudaSurfaceType3D = 3, cudaSurfaceType1DLayered = 0xf1,
    cudaSurfaceType2DLayered = 0xf2;

#ifdef __WS_WHOLE_PROGRAM
// The host's objects are 64 bits, which here are the address of a descriptor.
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;
__ws_texels __ws_texels_of(unsigned long long object) { return *(const __ws_texels*)object; }
#else
// A launch passes the descriptor itself.
struct cudaTextureObject_t {
    __ws_texels texels;
    cudaTextureObject_t(int null = 0) : texels() {}
    explicit operator bool() const { return texels.data != NULL; }
    bool operator==(cudaTextureObject_t other) const { return texels.data == other.texels.data; }
    bool operator!=(cudaTextureObject_t other) const { return texels.data != other.texels.data; }
};
struct cudaSurfaceObject_t { __ws_texels texels; };
template <class Object> __ws_texels __ws_texels_of(Object object) {
    __ws_require_texture(object.texels.data != NULL);
    return object.texels;
}
#endif

template <class T, int TYPE = 1, cudaTextureReadMode MODE = cudaReadModeElementType> struct texture {
    __ws_texels texels;
};
template <class T, int TYPE = 1> struct surface { __ws_texels texels; };

// How a type is made from a texel's channels. `Floats` has as many channels, for a normalised read.
template <class T> struct __ws_channels {
    typedef T Channel;
    typedef float Floats;
    static constexpr int COUNT = 1;
    static T gather(__ws_texel<T> texel) { return texel.x; }
};
#define CHANNELS(name, n, ...) \
    template <> struct __ws_channels<name##n> { \
        typedef decltype(name##n().x) Channel; \
        typedef float##n Floats; \
        static constexpr int COUNT = n; \
        static name##n gather(__ws_texel<Channel> t) { return {__VA_ARGS__}; } \
    };
#define VECTORS(name) CHANNELS(name, 1, t.x) CHANNELS(name, 2, t.x, t.y) CHANNELS(name, 4, t.x, t.y, t.z, t.w)
VECTORS(char) VECTORS(uchar) VECTORS(short) VECTORS(ushort) VECTORS(int) VECTORS(uint) VECTORS(float)

template <class T, int MODE> struct __ws_read { typedef T Result; };
template <class T> struct __ws_read<T, cudaReadModeNormalizedFloat> {
    typedef typename __ws_channels<T>::Floats Result;
};

template <class T, int AXES> T __ws_texture(__ws_texels t, float x, float y, float z, int layer) {
    typedef __ws_channels<T> Channels;
    return Channels::gather(__ws_sample<typename Channels::Channel, Channels::COUNT, AXES>(t, x, y, z, layer));
}
template <class T> T __ws_texture_element(__ws_texels t, int index) {
    typedef __ws_channels<T> Channels;
    return Channels::gather(__ws_fetch<typename Channels::Channel, Channels::COUNT>(t, index, 0, 0));
}

// A cube's faces are its layers, in the order +x, -x, +y, -y, +z, -z.
template <class T> T __ws_cube(__ws_texels t, float x, float y, float z, int layer) {
    float major = fmaxf(fmaxf(fabsf(x), fabsf(y)), fabsf(z));
    int face = major == fabsf(z) ? 4 + (z < 0) : major == fabsf(y) ? 2 + (y < 0) : x < 0;
    float across = face == 0 ? -z : face == 1 ? z : face == 5 ? -x : x;
    float down = face == 2 ? z : face == 3 ? -z : -y;
    t.has_normalized_coordinates = true;
    t.address_x = t.address_y = __ws_CLAMP;
    return __ws_texture<T, 2>(t, (across / major + 1) / 2, (down / major + 1) / 2, 0, 6 * layer + face);
}

#define LIST(...) __VA_ARGS__
#define TEXTURE(name, parameters, read) \
    template <class T> T name(cudaTextureObject_t object, LIST parameters) { \
        __ws_texels t = __ws_texels_of(object); \
        return LIST read; \
    } \
    template <class T> void name(T* result, cudaTextureObject_t object, LIST parameters) { \
        __ws_texels t = __ws_texels_of(object); \
        *result = LIST read; \
    } \
    template <class Texel, int TYPE, cudaTextureReadMode MODE> \
    auto name(texture<Texel, TYPE, MODE> reference, LIST parameters) { \
        typedef typename __ws_read<Texel, MODE>::Result T; \
        __ws_texels t = reference.texels; \
        return LIST read; \
    }
TEXTURE(tex1Dfetch, (int index), (__ws_texture_element<T>(t, index)))
// To the hardware a line is an image of one row, so a border along y takes half of a filtered value.
TEXTURE(tex1D, (float x), (__ws_texture<T, 2>(t, x, 0, 0, 0)))
TEXTURE(tex2D, (float x, float y), (__ws_texture<T, 2>(t, x, y, 0, 0)))
TEXTURE(tex3D, (float x, float y, float z), (__ws_texture<T, 3>(t, x, y, z, 0)))
TEXTURE(tex1DLayered, (float x, int layer), (__ws_texture<T, 2>(t, x, 0, 0, layer)))
TEXTURE(tex2DLayered, (float x, float y, int layer), (__ws_texture<T, 2>(t, x, y, 0, layer)))
TEXTURE(texCubemap, (float x, float y, float z), (__ws_cube<T>(t, x, y, z, 0)))
TEXTURE(texCubemapLayered, (float x, float y, float z, int layer), (__ws_cube<T>(t, x, y, z, layer)))
// No texture here has mipmaps, so every level is the first.
TEXTURE(tex1DLod, (float x, float level), (__ws_texture<T, 2>(t, x, 0, 0, 0)))
TEXTURE(tex2DLod, (float x, float y, float level), (__ws_texture<T, 2>(t, x, y, 0, 0)))
TEXTURE(tex3DLod, (float x, float y, float z, float level), (__ws_texture<T, 3>(t, x, y, z, 0)))
TEXTURE(tex2DGrad, (float x, float y, float2 along_x, float2 along_y), (__ws_texture<T, 2>(t, x, y, 0, 0)))

// One channel of each of the four texels that filtering would blend.
template <class T> T __ws_gather(__ws_texels t, float x, float y, int channel) {
    typedef typename __ws_channels<T>::Channel Channel;
    t.is_linear = true;
    int left = __ws_fixed_point(t, x, t.width, __ws_BORDER) >> 8;
    int top = __ws_fixed_point(t, y, t.height, __ws_BORDER) >> 8;
    t.is_linear = false;
    Channel corners[4];
    for (int i = 0; i < 4; i++) {
        int column = __ws_address(t, left + (i == 1 || i == 2), t.width, t.address_x);
        int row = __ws_address(t, top + (i < 2), t.height, t.address_y);
        __ws_texel<Channel> texel = __ws_fetch<Channel, 4>(t, column, row, 0);
        corners[i] = channel == 0 ? texel.x : channel == 1 ? texel.y : channel == 2 ? texel.z : texel.w;
    }
    return {corners[0], corners[1], corners[2], corners[3]};
}
template <class T> T tex2Dgather(cudaTextureObject_t object, float x, float y, int channel = 0) {
    return __ws_gather<T>(__ws_texels_of(object), x, y, channel);
}

// A surface's x counts bytes. This gives null where the access is to be dropped.
template <class T> T* __ws_surface_element(__ws_texels t, int x, int y, int z, cudaSurfaceBoundaryMode mode) {
    int last = t.width * __ws_texel_bytes(t) - sizeof(T);
    if (mode == cudaBoundaryModeClamp) {
        x = __ws_clamp(x, 0, last);
        y = __ws_clamp(y, 0, t.height - 1);
        z = __ws_clamp(z, 0, t.depth - 1);
    }
    if (x >= 0 && x <= last && __ws_is_inside(t, 0, y, z)) return (T*)(__ws_row(t, y, z) + x);
    // Where a GPU would trap, the access goes just past the surface's end, and is found there.
    if (mode == cudaBoundaryModeTrap) return (T*)__ws_row(t, 0, t.depth);
    return NULL;
}

#define MODE cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap
#define SURFACE(name, parameters, place) \
    template <class T, class Surface> T name##read(Surface object, LIST parameters, MODE) { \
        T* element = __ws_surface_element<T>(__ws_texels_of(object), LIST place, mode); \
        return element ? *element : T(); \
    } \
    template <class T, class Surface> void name##read(T* result, Surface object, LIST parameters, MODE) { \
        T* element = __ws_surface_element<T>(__ws_texels_of(object), LIST place, mode); \
        *result = element ? *element : T(); \
    } \
    template <class T, class Surface> void name##write(T value, Surface object, LIST parameters, MODE) { \
        T* element = __ws_surface_element<T>(__ws_texels_of(object), LIST place, mode); \
        if (element) *element = value; \
    }
template <class T, int TYPE> __ws_texels __ws_texels_of(surface<T, TYPE> reference) { return reference.texels; }
SURFACE(surf1D, (int x), (x, 0, 0))
SURFACE(surf2D, (int x, int y), (x, y, 0))
SURFACE(surf3D, (int x, int y, int z), (x, y, z))
SURFACE(surf1DLayered, (int x, int layer), (x, 0, layer))
SURFACE(surf2DLayered, (int x, int y, int layer), (x, y, layer))
#undef MODE
