// NVTX's C++ interface. No profiler is listening, so what describes a range is taken and dropped.
#pragma once
#include <string>

#include "nvToolsExt.h"

namespace nvtx3 {
struct domain { struct global; };

#define COURSE_NVTX_DESCRIPTION(name) struct name { template <class... Parts> constexpr name(const Parts&...) {} };
COURSE_NVTX_DESCRIPTION(rgb) COURSE_NVTX_DESCRIPTION(argb) COURSE_NVTX_DESCRIPTION(color) COURSE_NVTX_DESCRIPTION(category)
COURSE_NVTX_DESCRIPTION(message) COURSE_NVTX_DESCRIPTION(payload) COURSE_NVTX_DESCRIPTION(event_attributes)

#define COURSE_NVTX_IN_A_DOMAIN(name)                                      \
  template <class Domain = domain::global> struct name##_in {              \
    template <class... Parts> explicit name##_in(const Parts&...) {}       \
    template <class Text> static name##_in get() { return name##_in(); }   \
  };                                                                       \
  using name = name##_in<>;
COURSE_NVTX_IN_A_DOMAIN(scoped_range) COURSE_NVTX_IN_A_DOMAIN(unique_range)
COURSE_NVTX_IN_A_DOMAIN(registered_string) COURSE_NVTX_IN_A_DOMAIN(named_category)

struct range_handle { nvtxRangeId_t get_value() const { return 0; } };
template <class... Parts> void mark(const Parts&...) {}
template <class... Parts> range_handle start_range(const Parts&...) { return {}; }
inline void end_range(range_handle) {}
template <class Domain = domain::global, class... Parts> void mark_in(const Parts&...) {}
template <class Domain = domain::global, class... Parts> range_handle start_range_in(const Parts&...) { return {}; }
template <class Domain = domain::global> void end_range_in(range_handle) {}
}  // namespace nvtx3

#define NVTX3_FUNC_RANGE_IN(Domain) ::nvtx3::scoped_range_in<Domain> nvtx3_range_of_this_function;
#define NVTX3_FUNC_RANGE() NVTX3_FUNC_RANGE_IN(::nvtx3::domain::global)
