// For a C file that calls CUDA, and so is compiled as C++.
#pragma once
#define restrict __restrict__

// What malloc gives in C: a pointer that needs no cast.
struct course_any_pointer {
  void* address;
  course_any_pointer(void* address) : address(address) {}
  template <class T> operator T*() const { return (T*)address; }
};
