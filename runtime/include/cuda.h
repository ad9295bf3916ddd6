/* Programs include this header by habit. warpscope has the CUDA runtime, and not the driver's `cu` calls. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 12000

/* Some programs compare the runtime's results with the driver's name for success. */
enum { CUDA_SUCCESS };
