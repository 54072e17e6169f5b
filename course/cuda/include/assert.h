// One assert for host and device code. It has no include guard: NDEBUG may change between uses.
#undef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __course_assert(#__VA_ARGS__, __FILE__, __LINE__))
#endif

#ifndef COURSE_ASSERT
#define COURSE_ASSERT
extern "C" [[noreturn]] void __course_assert(const char* condition, const char* file, unsigned line);
COURSE_DEVICE void __course_assert(const char* condition, const char* file, unsigned line) {
  __assertfail(condition, file, line, "", 1);
}
#endif
