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

int __ws_texel_bytes(__ws_texels t) {
    if (t.format == __ws_FLOAT || t.format >= __ws_UINT) return 4 * t.channels;
    return t.format == __ws_UCHAR || t.format == __ws_CHAR ? t.channels : 2 * t.channels;
}

bool __ws_is_inside(__ws_texels t, int x, int y, int z) {
    return ((uint)x < t.width) & ((uint)y < t.height) & ((uint)z < t.depth);
}

// `index` counts channels from the start of the row.
template <class T> T __ws_channel(__ws_texels t, const char* row, int index) {
    switch (t.format) {
    case __ws_FLOAT: return ((const float*)row)[index];
    case __ws_HALF: return ((const _Float16*)row)[index];
    case __ws_UCHAR: return ((const uint8_t*)row)[index];
    case __ws_CHAR: return ((const int8_t*)row)[index];
    case __ws_USHORT: return ((const ushort*)row)[index];
    case __ws_SHORT: return ((const short*)row)[index];
    case __ws_UINT: return ((const uint*)row)[index];
    }
    return ((const int*)row)[index];
}

// The first `COUNT` channels of a texel as they are stored. They are 0 outside.
template <class T, int COUNT> __ws_texel<T> __ws_stored(__ws_texels t, int x, int y, int z) {
    __ws_texel<T> texel = {};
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

// What a kernel is given for a stored value, or for a blend of some. The hardware blends narrow formats in 16 bits.
template <class T> T __ws_delivered(__ws_texels t, T value) {
    if (t.format == __ws_HALF) return (_Float16)value;
    if (!t.reads_normalized) return value;
    bool is_signed = t.format == __ws_CHAR || t.format == __ws_SHORT;
    float steps = is_signed ? SHRT_MAX : USHRT_MAX;
    float largest = t.format == __ws_UCHAR ? UCHAR_MAX : t.format == __ws_CHAR ? SCHAR_MAX : steps;
    // These quotients are constants, because a device's division need not be exact.
    float steps_per_unit = t.format == __ws_UCHAR ? 65535.0f / 255 : t.format == __ws_CHAR ? 32767.0f / 127 : 1;
    float fraction = t.is_linear ? __ws_round((float)value * steps_per_unit) / steps : (float)value / largest;
    return __ws_fmax(fraction, -1.0f);
}
template <class T, int COUNT> __ws_texel<T> __ws_deliver(__ws_texels t, __ws_texel<T> texel) {
    if constexpr (T(0.5f) > 0) {
        texel.x = __ws_delivered(t, texel.x);
        if constexpr (COUNT > 1) texel.y = __ws_delivered(t, texel.y);
        if constexpr (COUNT > 2) texel.z = __ws_delivered(t, texel.z);
        if constexpr (COUNT > 3) texel.w = __ws_delivered(t, texel.w);
    }
    return texel;
}

template <class T, int COUNT> __ws_texel<T> __ws_fetch(__ws_texels t, int x, int y, int z) {
    return __ws_deliver<T, COUNT>(t, __ws_stored<T, COUNT>(t, x, y, z));
}

// Only normalised coordinates wrap or mirror.
bool __ws_clamps(__ws_texels t, int mode) {
    return (mode == __ws_CLAMP) | (mode != __ws_BORDER & !t.has_normalized_coordinates);
}

// The texel that an index reads along one axis.
int __ws_address(__ws_texels t, int index, int size, int mode) {
    if (__ws_clamps(t, mode)) return __ws_clamp(index, 0, size - 1);
    if (mode == __ws_BORDER) return index;
    int period = mode == __ws_WRAP ? size : 2 * size;
    int place = (index % period + period) % period;
    return place < size ? place : period - 1 - place;
}

// A coordinate in 256ths of a texel, which is all that the hardware keeps. In filtering, 0 is the first texel's centre.
long __ws_fixed_point(__ws_texels t, float coordinate, int size, int mode) {
    // A normalised coordinate is first cut to this many bits after the point.
    const int BITS = 21;
    float bounded = coordinate == coordinate ? __ws_clamp(coordinate, -0x1p24f, 0x1p24f) : 0;
    long fine = (long)__ws_floor(bounded * (1 << BITS)) * (t.has_normalized_coordinates ? size : 1);
    if (!t.is_linear) return fine >> BITS << 8;
    long fixed = ((fine >> (BITS - 9)) + 1 >> 1) - 128;
    return __ws_clamps(t, mode) ? __ws_clamp(fixed, 0L, (size - 1) * 256L) : fixed;
}

int __ws_part(int whole, int share) { return (whole * share + 128) >> 8; }

// A corner's weight in 256ths. The hardware splits the whole along z, then x, then y, and rounds at each step.
int __ws_weight(int corner, int u, int v, int w) {
    int slice = corner & 4 ? w : 256 - w;
    int right = __ws_part(slice, u);
    int column = corner & 1 ? right : slice - right;
    int diagonal = __ws_part(column, corner & 1 ? v : 256 - v);
    return (corner & 1) == (corner >> 1 & 1) ? diagonal : column - diagonal;
}

// Reads a texture of `AXES` dimensions. `layer` is for one of fewer than three.
template <class T, int COUNT, int AXES>
__ws_texel<T> __ws_sample(__ws_texels t, float x, float y, float z, int layer) {
    long u = __ws_fixed_point(t, x, t.width, t.address_x);
    long v = 0;
    long w = 0;
    if constexpr (AXES > 1) v = __ws_fixed_point(t, y, t.height, t.address_y);
    if constexpr (AXES > 2) w = __ws_fixed_point(t, z, t.depth, t.address_z);
    __ws_texel<T> sum = {};
    for (int corner = 0; corner < 1 << AXES; corner++) {
        int column = __ws_address(t, (u >> 8) + (corner & 1), t.width, t.address_x);
        int row = 0;
        int slice = __ws_clamp(layer, 0, t.depth - 1);
        if constexpr (AXES > 1) row = __ws_address(t, (v >> 8) + (corner >> 1 & 1), t.height, t.address_y);
        if constexpr (AXES > 2) slice = __ws_address(t, (w >> 8) + (corner >> 2), t.depth, t.address_z);
        float weight = t.is_linear ? __ws_weight(corner, u & 255, v & 255, w & 255) / 256.0f : 1;
        if (weight == 0) continue;
        __ws_texel<T> texel = __ws_stored<T, COUNT>(t, column, row, slice);
        if (!t.is_linear) {
            sum = texel;
            break;
        }
        sum.x = __ws_fma(weight, (float)texel.x, (float)sum.x);
        if constexpr (COUNT > 1) sum.y = __ws_fma(weight, (float)texel.y, (float)sum.y);
        if constexpr (COUNT > 2) sum.z = __ws_fma(weight, (float)texel.z, (float)sum.z);
        if constexpr (COUNT > 3) sum.w = __ws_fma(weight, (float)texel.w, (float)sum.w);
    }
    return __ws_deliver<T, COUNT>(t, sum);
}
