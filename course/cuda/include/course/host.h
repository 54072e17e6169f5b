// Included before a whole program. nvcc makes this much of the C library visible without being asked.
#pragma once
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifndef COURSE_IS_ANSWER  // no exercise needs them
#include "course/textures.h"
#endif

extern "C" inline void __course_assert(const char* condition, const char* file, unsigned line) {
  fprintf(stderr, "%s:%u: Assertion `%s' failed.\n", file, line, condition);
  abort();
}
