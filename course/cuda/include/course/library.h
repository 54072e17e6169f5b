// Marks for the libraries that are written as headers.
#pragma once

// Code between these has no lines of its own, so a mistake in it is reported at the caller's line.
#define COURSE_UNSEEN_BEGIN _Pragma("clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))")
#define COURSE_UNSEEN_END _Pragma("clang attribute pop")

// clang describes a struct along with its constructor. One that is unseen needs this, for findings to name the arrays in it.
#define COURSE_DESCRIBED __attribute__((standalone_debug))

// Between these, every function is also __host__ __device__.
#define COURSE_BOTH_BEGIN COURSE_UNSEEN_BEGIN _Pragma("clang force_cuda_host_device begin")
#define COURSE_BOTH_END _Pragma("clang force_cuda_host_device end") COURSE_UNSEEN_END
