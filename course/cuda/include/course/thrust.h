// The course's own Thrust. Each of Thrust's headers includes this one.
#pragma once
#define THRUST_MAJOR_VERSION 3
#define THRUST_MINOR_VERSION 0
#define THRUST_SUBMINOR_VERSION 1
#define THRUST_PATCH_NUMBER 0
#define THRUST_VERSION 300001
#define THRUST_CPP_DIALECT 2017

// Programs count on Thrust to include these.
#include <algorithm>
#include <cfloat>
#include <iostream>
#include <iterator>
#include <limits>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <system_error>
#include <type_traits>
#include <vector>

#include "course/library.h"
// Each of these needs those before it.
#include "course/thrust/tuples.h"
#include "course/thrust/functional.h"
#include "course/thrust/policies.h"
#include "course/thrust/pointers.h"
#include "course/thrust/iterators.h"
#include "course/thrust/running.h"
#include "course/thrust/copying.h"
#include "course/thrust/vectors.h"
#include "course/thrust/elementwise.h"
#include "course/thrust/reducing.h"
#include "course/thrust/scanning.h"
#include "course/thrust/selecting.h"
#include "course/thrust/searching.h"
#include "course/thrust/sorting.h"
