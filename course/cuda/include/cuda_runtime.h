// Included before every source, as nvcc does. It stands in for the CUDA toolkit's header.
#pragma once
#include "course/language.h"
#include "course/intrinsics.h"
#include "course/maths.h"
#include "course/packed.h"
#include "course/atomics.h"
#include "course/warp.h"
#include "course/runtime_forms.h"
