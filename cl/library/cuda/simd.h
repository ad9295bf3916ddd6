// The intrinsics that work on the bytes or the halves of a word, and their kin.

template <class T> int __ws_saturate(int x) {
    int high = T(-1) < 0 ? (1 << 8 * sizeof(T) - 1) - 1 : T(-1);
    return __ws_clamp(x, T(-1) < 0 ? -high - 1 : 0, high);
}

// In `result`, `a`, `b` and `c` are the operands' parts, each of the type `T`.
#define PARTS(name, Part, parameters, second, third, result) \
    uint name parameters { \
        typedef Part T; \
        uint word = 0; \
        for (int at = 0; at < 32; at += 8 * sizeof(T)) { \
            int a = T(x >> at), b = T(second >> at), c = T(third >> at); \
            word |= ((uint)(result) & (1u << 8 * sizeof(T)) - 1) << at; \
        } \
        return word; \
    }
#define ONE(name, result) PARTS(name##2, short, (uint x), 0, 0, result) PARTS(name##4, int8_t, (uint x), 0, 0, result)
#define SIGNED(name, result) \
    PARTS(name##2, short, (uint x, uint y), y, 0, result) PARTS(name##4, int8_t, (uint x, uint y), y, 0, result)
#define UNSIGNED(name, result) \
    PARTS(name##2, ushort, (uint x, uint y), y, 0, result) PARTS(name##4, uint8_t, (uint x, uint y), y, 0, result)
#define EITHER(name, result) SIGNED(name##s, result) UNSIGNED(name##u, result)
#define ORDER(name, op) EITHER(__vcmp##name, -(a op b)) EITHER(__vset##name, a op b)

ONE(__vabs, abs(a)) ONE(__vabsss, __ws_saturate<T>(abs(a))) ONE(__vneg, -a) ONE(__vnegss, __ws_saturate<T>(-a))
SIGNED(__vadd, a + b) SIGNED(__vaddss, __ws_saturate<T>(a + b)) UNSIGNED(__vaddus, __ws_saturate<T>(a + b))
SIGNED(__vsub, a - b) SIGNED(__vsubss, __ws_saturate<T>(a - b)) UNSIGNED(__vsubus, __ws_saturate<T>(a - b))
EITHER(__vavg, (a + b + (a + b >= 0)) >> 1) UNSIGNED(__vhaddu, (a + b) >> 1)
EITHER(__vmax, max(a, b)) EITHER(__vmin, min(a, b)) EITHER(__vabsdiff, abs(a - b))
SIGNED(__vcmpeq, -(a == b)) SIGNED(__vcmpne, -(a != b)) SIGNED(__vseteq, a == b) SIGNED(__vsetne, a != b)
ORDER(ge, >=) ORDER(gt, >) ORDER(le, <=) ORDER(lt, <)

uint __ws_sum_of_halves(uint x) { return (x & 0xffff) + (x >> 16); }
uint __ws_sum_of_bytes(uint x) { return __ws_sum_of_halves((x & 0x00ff00ff) + (x >> 8 & 0x00ff00ff)); }
uint __vsads2(uint x, uint y) { return __ws_sum_of_halves(__vabsdiffs2(x, y)); }
uint __vsadu2(uint x, uint y) { return __ws_sum_of_halves(__vabsdiffu2(x, y)); }
uint __vsads4(uint x, uint y) { return __ws_sum_of_bytes(__vabsdiffs4(x, y)); }
uint __vsadu4(uint x, uint y) { return __ws_sum_of_bytes(__vabsdiffu4(x, y)); }

// Extremes for dynamic programming

#define THREE(name, result) \
    int name##_s32(int a, int b, int c) { typedef int T; return result; } \
    int name##_s32_relu(int a, int b, int c) { return max(name##_s32(a, b, c), 0); } \
    uint name##_u32(uint a, uint b, uint c) { typedef uint T; return result; } \
    PARTS(name##_s16x2, short, (uint x, uint y, uint z), y, z, result) \
    PARTS(name##_u16x2, ushort, (uint x, uint y, uint z), y, z, result) \
    uint name##_s16x2_relu(uint x, uint y, uint z) { return __vmaxs2(name##_s16x2(x, y, z), 0); }
#define EXTREMES(extreme, op) \
    THREE(__vi##extreme##3, extreme(extreme(a, b), c)) \
    THREE(__viadd##extreme, extreme(T(a + b), c)) \
    int __vi##extreme##_s32_relu(int a, int b) { return max(extreme(a, b), 0); } \
    uint __vi##extreme##_s16x2_relu(uint x, uint y) { return __vmaxs2(__v##extreme##s2(x, y), 0); } \
    int __vib##extreme##_s32(int a, int b, bool* is_first) { *is_first = a op b; return extreme(a, b); } \
    uint __vib##extreme##_u32(uint a, uint b, bool* is_first) { *is_first = a op b; return extreme(a, b); }
EXTREMES(max, >=) EXTREMES(min, <=)

int __dp2a_lo(int a, int b, int sum) { return sum + (short)a * (int8_t)b + (a >> 16) * (int8_t)(b >> 8); }
int __dp2a_hi(int a, int b, int sum) { return __dp2a_lo(a, b >> 16, sum); }
uint __dp2a_lo(uint a, uint b, uint sum) { return sum + (a & 0xffff) * (b & 255) + (a >> 16) * (b >> 8 & 255); }
uint __dp2a_hi(uint a, uint b, uint sum) { return __dp2a_lo(a, b >> 16, sum); }

ushort __nv_bswap16(ushort x) { return x << 8 | x >> 8; }
uint __nv_bswap32(uint x) { return __byte_perm(x, 0, 0x0123); }
unsigned long long __nv_bswap64(ulong x) { return (ulong)__nv_bswap32(x) << 32 | __nv_bswap32(x >> 32); }

// The place of the `offset`th set bit from `base` on, upwards or downwards by its sign.
uint __fns(uint mask, uint base, int offset) {
    if (offset == 0) return mask >> base & 1 ? base : ~0u;
    int left = abs(offset);
    for (uint place = base; place < 32; place += offset > 0 ? 1 : -1) {
        left -= mask >> place & 1;
        if (left == 0) return place;
    }
    return ~0u;
}
