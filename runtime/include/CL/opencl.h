// All of OpenCL's C API.
#pragma once

#include <CL/cl.h>
