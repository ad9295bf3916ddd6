// Chooses the source that provides system.h.

#ifdef _WIN32
#include "system_windows.cpp"
#else
#include "system_posix.cpp"
#endif
