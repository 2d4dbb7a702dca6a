// TCubeTiling, which kernels and hosts have in common.
#pragma once

#include "kernel_operator.h"
#include "ascendkit/generated/cube_tiling.h"
