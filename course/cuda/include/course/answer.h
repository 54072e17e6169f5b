// How a check calls an answer that is a host function. It comes after the answer, so it uses no
// name that the answer may have made a macro of.
#pragma once
#undef answer
#undef result
extern "C" int cudaCourseArgument(int, void*);
extern "C" int cudaCourseResult(const void*);

template <class CourseType> CourseType course_argument(int course_index) {
  CourseType course_value;
  cudaCourseArgument(course_index, &course_value);
  return course_value;
}
