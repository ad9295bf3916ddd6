// What CUDA's textures and OpenCL's images share: texels in plain memory, and the hardware's way of sampling them.

enum __ws_format { __ws_FLOAT, __ws_HALF, __ws_UCHAR, __ws_CHAR, __ws_USHORT, __ws_SHORT, __ws_UINT, __ws_INT };
// What a coordinate past the edge reads. The numbers are those of `cudaTextureAddressMode`.
enum __ws_addressing { __ws_WRAP, __ws_CLAMP, __ws_MIRROR, __ws_BORDER };

// The host fills this in, through src/lang/texels.rs.
struct __align__(16) __ws_texels {
    char* data;
    // Each is at least 1. `depth` also counts the layers of a layered texture.
    int width, height, row_bytes;
    ushort depth;
    uint8_t channels, format;
    uint8_t address_x, address_y, address_z;
    bool is_linear, has_normalized_coordinates;
    // Whether an integer of 8 or 16 bits is read as a fraction of its largest value.
    bool reads_normalized;
    bool is_bgra;
};

template <class T> struct __ws_texel { T x, y, z, w; };

char* __ws_row(__ws_texels t, int y, int z) { return t.data + ((long)z * t.height + y) * t.row_bytes; }

bool __ws_is_inside(__ws_texels t, int x, int y, int z) {
    return ((uint)x < t.width) & ((uint)y < t.height) & ((uint)z < t.depth);
}

template <class T> T __ws_fraction(__ws_texels t, int value, float largest) {
    if (t.reads_normalized) return __ws_fmax(value / largest, -1.0f);
    return value;
}

// `index` counts channels from the start of the row.
template <class T> T __ws_channel(__ws_texels t, const char* row, int index) {
    switch (t.format) {
    case __ws_FLOAT: return ((const float*)row)[index];
    case __ws_HALF: return ((const _Float16*)row)[index];
    case __ws_UCHAR: return __ws_fraction<T>(t, ((const uint8_t*)row)[index], UCHAR_MAX);
    case __ws_CHAR: return __ws_fraction<T>(t, ((const int8_t*)row)[index], SCHAR_MAX);
    case __ws_USHORT: return __ws_fraction<T>(t, ((const ushort*)row)[index], USHRT_MAX);
    case __ws_SHORT: return __ws_fraction<T>(t, ((const short*)row)[index], SHRT_MAX);
    case __ws_UINT: return ((const uint*)row)[index];
    }
    return ((const int*)row)[index];
}

// The first `COUNT` channels of a texel, which are 0 outside. A texture that has no alpha is opaque.
template <class T, int COUNT> __ws_texel<T> __ws_fetch(__ws_texels t, int x, int y, int z) {
    __ws_texel<T> texel = {0, 0, 0, t.channels < 4};
    if (__ws_is_inside(t, x, y, z)) {
        const char* row = __ws_row(t, y, z);
        int first = x * t.channels;
        texel.x = __ws_channel<T>(t, row, first);
        if constexpr (COUNT > 1) if (t.channels > 1) texel.y = __ws_channel<T>(t, row, first + 1);
        if constexpr (COUNT > 2) if (t.channels > 2) texel.z = __ws_channel<T>(t, row, first + 2);
        if constexpr (COUNT > 3) if (t.channels > 3) texel.w = __ws_channel<T>(t, row, first + 3);
    }
    return texel;
}

// The texel that an index reads along one axis. Only normalised coordinates wrap or mirror.
int __ws_address(__ws_texels t, int index, int size, int mode) {
    if (mode == __ws_BORDER) return index;
    if (mode == __ws_CLAMP || !t.has_normalized_coordinates) return __ws_clamp(index, 0, size - 1);
    int period = mode == __ws_WRAP ? size : 2 * size;
    int place = (index % period + period) % period;
    return place < size ? place : period - 1 - place;
}

// A coordinate in 256ths of a texel, which is all that the hardware keeps. For filtering, 0 is the first texel's centre.
long __ws_fixed_point(__ws_texels t, float coordinate, int size) {
    float texels = t.has_normalized_coordinates ? coordinate * size : coordinate;
    float bounded = texels == texels ? __ws_clamp(texels, -0x1p30f, 0x1p30f) : 0;
    if (t.is_linear) return (long)__ws_floor(bounded * 256 + 0.5f) - 128;
    return (long)__ws_floor(bounded) * 256;
}

// The share, in 256ths, that one axis gives to the texel before or after a coordinate.
int __ws_share(long fixed, int is_after) { return is_after ? fixed & 255 : 256 - (fixed & 255); }

// Reads a texture of `AXES` dimensions. `layer` is for one of fewer than three.
template <class T, int COUNT, int AXES> __ws_texel<T> __ws_sample(__ws_texels t, float x, float y, float z, int layer) {
    long u = __ws_fixed_point(t, x, t.width);
    long v = 0;
    long w = 0;
    if constexpr (AXES > 1) v = __ws_fixed_point(t, y, t.height);
    if constexpr (AXES > 2) w = __ws_fixed_point(t, z, t.depth);
    __ws_texel<T> sum = {};
    for (int corner = 0; corner < (t.is_linear ? 1 << AXES : 1); corner++) {
        int column = __ws_address(t, (u >> 8) + (corner & 1), t.width, t.address_x);
        int row = 0;
        int slice = __ws_clamp(layer, 0, t.depth - 1);
        if constexpr (AXES > 1) row = __ws_address(t, (v >> 8) + (corner >> 1 & 1), t.height, t.address_y);
        if constexpr (AXES > 2) slice = __ws_address(t, (w >> 8) + (corner >> 2), t.depth, t.address_z);
        float weight = __ws_share(u, corner & 1) * __ws_share(v, corner & 2) * __ws_share(w, corner & 4) * 0x1p-24f;
        if (weight == 0) continue;
        __ws_texel<T> texel = __ws_fetch<T, COUNT>(t, column, row, slice);
        if (!t.is_linear) return texel;
        sum = {T(sum.x + weight * texel.x), T(sum.y + weight * texel.y), T(sum.z + weight * texel.z), T(sum.w + weight * texel.w)};
    }
    return sum;
}
