// How a check calls an answer that is a host function.
#pragma once
extern "C" int cudaCourseArgument(int index, void* value);
extern "C" int cudaCourseResult(const void* value);

template <class T> T course_argument(int index) {
  T value;
  cudaCourseArgument(index, &value);
  return value;
}
