/* Programs include this header by habit. warpscope has the CUDA runtime, and not the driver's `cu` calls. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 12000
