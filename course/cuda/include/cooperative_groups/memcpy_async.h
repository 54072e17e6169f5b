// Background copies that a group makes, and waits for, together.
#pragma once
#include <cooperative_groups.h>
#include "course/group_copy.h"

namespace cooperative_groups {
template <class Group, class T, class Bytes> COURSE_DEVICE void memcpy_async(const Group& group, T* to, const T* from, Bytes bytes) {
  __course::copy_together<__course::alignment<T, Bytes>>(group.thread_rank(), group.size(), to, from, bytes);
  __pipeline_commit();
}
// This form counts elements, and copies as many as both sides have.
template <class Group, class T, class Room, class Count>
COURSE_DEVICE void memcpy_async(const Group& group, T* to, Room room, const T* from, Count count) {
  const size_t elements = (size_t)room < (size_t)count ? (size_t)room : (size_t)count;
  cooperative_groups::memcpy_async(group, to, from, elements * sizeof(T));
}

template <unsigned Pending, class Group> COURSE_DEVICE void wait_prior(const Group& group) {
  __pipeline_wait_prior(Pending);
  group.sync();
}
template <class Group> COURSE_DEVICE void wait(const Group& group) { wait_prior<0>(group); }
}  // namespace cooperative_groups
