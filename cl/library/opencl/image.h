// Images. A sampler is its flags, and a launch passes an image as its descriptor.

__ws_texels __ws_sampled(__ws_texels t, sampler_t sampler) {
    uint addressing = sampler & ~(CLK_NORMALIZED_COORDS_TRUE | CLK_FILTER_NEAREST | CLK_FILTER_LINEAR);
    int mode = __ws_CLAMP;
    if (addressing == CLK_ADDRESS_CLAMP) mode = __ws_BORDER;
    if (addressing == CLK_ADDRESS_REPEAT) mode = __ws_WRAP;
    if (addressing == CLK_ADDRESS_MIRRORED_REPEAT) mode = __ws_MIRROR;
    t.address_x = t.address_y = t.address_z = mode;
    t.is_linear = sampler & CLK_FILTER_LINEAR;
    t.has_normalized_coordinates = sampler & CLK_NORMALIZED_COORDS_TRUE;
    return t;
}

// OpenCL leaves an access outside an image undefined. It goes just past the end here, and is found there.
__ws_texels __ws_at_texel(__ws_texels t, int4 at) {
    bool is_inside = __ws_is_inside(t, at.x, at.y, at.z);
    t.data = is_inside ? __ws_row(t, at.y, at.z) + at.x * __ws_texel_bytes(t) : __ws_row(t, 0, t.depth);
    return t;
}

template <class T> void __ws_set_channel(__ws_texels t, int index, T x) {
#define INTEGER(format, Stored, largest) \
    case format: \
        ((Stored*)t.data)[index] = t.reads_normalized ? convert_##Stored##_sat_rte(x * (float)largest) \
            : convert_##Stored##_sat(x); \
        break;
    switch (t.format) {
    case __ws_FLOAT: ((float*)t.data)[index] = x; break;
    case __ws_HALF: ((half*)t.data)[index] = x; break;
    INTEGER(__ws_UCHAR, uchar, UCHAR_MAX) INTEGER(__ws_CHAR, char, SCHAR_MAX)
    INTEGER(__ws_USHORT, ushort, USHRT_MAX) INTEGER(__ws_SHORT, short, SHRT_MAX)
    default: ((uint*)t.data)[index] = (long)x;
    }
}

// Turns a kernel's order of channels into that of memory, and back.
template <class V> V __ws_in_order(__ws_texels t, V colour) { return t.is_bgra ? colour.zyxw : colour; }

// An image that has no alpha is opaque.
template <class V, class T> V __ws_colour(__ws_texels t, __ws_texel<T> texel) {
    return __ws_in_order(t, V(texel.x, texel.y, texel.z, t.channels < 4 ? 1 : texel.w));
}

// `place` is the coordinates `at` as x, y, and z or the layer.
#define ACCESS(Image, AXES, n, place, letter, T) \
    T##4 read_image##letter(Image image, sampler_t sampler, float##n at) { \
        float4 p = (float4)place; \
        __ws_texels t = __ws_sampled(image.texels, sampler); \
        __ws_texel<T> texel = __ws_sample<T, 4, AXES>(t, p.x, p.y, p.z, AXES < 3 ? rint(p.z) : 0); \
        return __ws_colour<T##4>(image.texels, texel); \
    } \
    T##4 read_image##letter(Image image, sampler_t sampler, int##n at) { \
        return read_image##letter(image, sampler & ~CLK_FILTER_LINEAR, convert_float##n(at)); \
    } \
    T##4 read_image##letter(Image image, int##n at) { \
        __ws_texel<T> texel = __ws_fetch<T, 4>(__ws_at_texel(image.texels, (int4)place), 0, 0, 0); \
        return __ws_colour<T##4>(image.texels, texel); \
    } \
    void write_image##letter(Image image, int##n at, T##4 colour) { \
        __ws_texels t = __ws_at_texel(image.texels, (int4)place); \
        colour = __ws_in_order(t, colour); \
        __ws_set_channel(t, 0, colour.x); \
        if (t.channels > 1) __ws_set_channel(t, 1, colour.y); \
        if (t.channels > 2) __ws_set_channel(t, 2, colour.z); \
        if (t.channels > 3) __ws_set_channel(t, 3, colour.w); \
    }
#define IMAGE(Image, AXES, n, place) \
    struct Image { __ws_texels texels; }; \
    ACCESS(Image, AXES, n, place, f, float) ACCESS(Image, AXES, n, place, i, int) \
    ACCESS(Image, AXES, n, place, ui, uint)
IMAGE(image1d_t, 1, , (at, 0, 0, 0))
IMAGE(image1d_buffer_t, 1, , (at, 0, 0, 0))
IMAGE(image1d_array_t, 1, 2, (at.x, 0, at.y, 0))
IMAGE(image2d_t, 2, 2, (at, 0, 0))
IMAGE(image2d_array_t, 2, 4, (at.xyz, 0))
IMAGE(image3d_t, 3, 4, (at.xyz, 0))

template <class Image, class At> half4 read_imageh(Image image, sampler_t sampler, At at) {
    return convert_half4(read_imagef(image, sampler, at));
}
template <class Image, class At> half4 read_imageh(Image image, At at) { return convert_half4(read_imagef(image, at)); }
template <class Image, class At> void write_imageh(Image image, At at, half4 colour) {
    write_imagef(image, at, convert_float4(colour));
}

template <class Image> int get_image_width(Image image) { return image.texels.width; }
template <class Image> int get_image_height(Image image) { return image.texels.height; }
template <class Image> int get_image_depth(Image image) { return image.texels.depth; }
template <class Image> size_t get_image_array_size(Image image) { return image.texels.depth; }
template <class Image> int2 get_image_dim(Image image) { return (int2)(image.texels.width, image.texels.height); }
int4 get_image_dim(image3d_t image) { return (int4)(image.texels.width, image.texels.height, image.texels.depth, 0); }

enum { CLK_R = 0x10b0, CLK_A, CLK_RG, CLK_RA, CLK_RGB, CLK_RGBA, CLK_BGRA, CLK_ARGB, CLK_INTENSITY, CLK_LUMINANCE };
enum {
    CLK_SNORM_INT8 = 0x10d0, CLK_SNORM_INT16, CLK_UNORM_INT8, CLK_UNORM_INT16, CLK_UNORM_SHORT_565,
    CLK_UNORM_SHORT_555, CLK_UNORM_INT_101010, CLK_SIGNED_INT8, CLK_SIGNED_INT16, CLK_SIGNED_INT32, CLK_UNSIGNED_INT8,
    CLK_UNSIGNED_INT16, CLK_UNSIGNED_INT32, CLK_HALF_FLOAT, CLK_FLOAT
};
template <class Image> int get_image_channel_order(Image image) {
    if (image.texels.channels < 4) return image.texels.channels == 1 ? CLK_R : CLK_RG;
    return image.texels.is_bgra ? CLK_BGRA : CLK_RGBA;
}
template <class Image> int get_image_channel_data_type(Image image) {
    bool is_fraction = image.texels.reads_normalized;
    switch (image.texels.format) {
    case __ws_FLOAT: return CLK_FLOAT;
    case __ws_HALF: return CLK_HALF_FLOAT;
    case __ws_UCHAR: return is_fraction ? CLK_UNORM_INT8 : CLK_UNSIGNED_INT8;
    case __ws_CHAR: return is_fraction ? CLK_SNORM_INT8 : CLK_SIGNED_INT8;
    case __ws_USHORT: return is_fraction ? CLK_UNORM_INT16 : CLK_UNSIGNED_INT16;
    case __ws_SHORT: return is_fraction ? CLK_SNORM_INT16 : CLK_SIGNED_INT16;
    case __ws_UINT: return CLK_UNSIGNED_INT32;
    }
    return CLK_SIGNED_INT32;
}
