/* bcryptprimitives.dll, which Wine 8.0 lacks. Rust's library takes its random numbers from there. */

#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE* bytes, SIZE_T length) { return RtlGenRandom(bytes, length); }
