// The Ascend C API. Every call is passed on to the model.
#pragma once

// The vendor's header brings these in, and programs rely on it.
#include <cassert>
#include <cfloat>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "ascendkit/language.h"
#include "ascendkit/generated/all_types.h"
#include "ascendkit/generated/basic_enums.h"
#include "ascendkit/traits.h"
#include "ascendkit/layouts.h"
#include "ascendkit/system.h"
#include "ascendkit/tensors.h"
#include "ascendkit/queues.h"
#include "ascendkit/generated/basic.h"
#include "ascendkit/debugging.h"
#include "ascendkit/tiling_data.h"
#include "ascendkit/generated/all_api.h"
