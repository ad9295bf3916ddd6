/* CUDA's names for common constants. */
#pragma once

#define CUDART_INF __builtin_huge_val()
#define CUDART_INF_F __builtin_huge_valf()
#define CUDART_NAN __builtin_nan("")
#define CUDART_NAN_F __builtin_nanf("")
#define CUDART_PI 3.141592653589793
#define CUDART_PI_F 3.14159265f
#define CUDART_PIO2_F 1.57079633f
#define CUDART_PIO4_F 0.785398163f
#define CUDART_SQRT_TWO_F 1.41421356f
#define CUDART_SQRT_HALF_F 0.707106781f
#define CUDART_LN2_F 0.693147181f
#define CUDART_L2E_F 1.44269504f
#define CUDART_MAX_NORMAL_F 3.40282347e+38f
