/* Cooperative groups are for device code. The host needs only their names, which appear in functions' parameters. */
#pragma once

#include "cuda_runtime.h"

namespace cooperative_groups {
class thread_group {};
class thread_block {};
class grid_group {};
class coalesced_group {};
template <unsigned Size, class Parent = void> class thread_block_tile {};
}
