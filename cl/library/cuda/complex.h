// cuComplex.h

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define COMPLEX(f, T, C) \
    C make_##C(T real, T imaginary) { return {real, imaginary}; } \
    T cuCreal##f(C a) { return a.x; } \
    T cuCimag##f(C a) { return a.y; } \
    T cuCabs##f(C a) { return hypot(a.x, a.y); } \
    C cuConj##f(C a) { return {a.x, -a.y}; } \
    C cuCadd##f(C a, C b) { return {a.x + b.x, a.y + b.y}; } \
    C cuCsub##f(C a, C b) { return {a.x - b.x, a.y - b.y}; } \
    C cuCmul##f(C a, C b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
    C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); } \
    C cuCdiv##f(C a, C b) { \
        T length = cuCabs##f(b); \
        C turned = cuCmul##f(a, {b.x / length, -b.y / length}); \
        return {turned.x / length, turned.y / length}; \
    }
COMPLEX(f, float, cuFloatComplex) COMPLEX(, double, cuDoubleComplex)

cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return {(float)a.x, (float)a.y}; }
