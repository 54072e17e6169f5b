// Atomic functions. Each returns the value from before its update.
#pragma once

#define COURSE_ATOMIC(name, T, builtin) \
  COURSE_DEVICE T name(T* p, T value) { return builtin(p, value, __ATOMIC_RELAXED); }
#define COURSE_INTEGER_ATOMICS(T)                      \
  COURSE_ATOMIC(atomicAdd, T, __atomic_fetch_add)      \
  COURSE_ATOMIC(atomicExch, T, __atomic_exchange_n)    \
  COURSE_ATOMIC(atomicMin, T, __atomic_fetch_min)      \
  COURSE_ATOMIC(atomicMax, T, __atomic_fetch_max)      \
  COURSE_ATOMIC(atomicAnd, T, __atomic_fetch_and)      \
  COURSE_ATOMIC(atomicOr, T, __atomic_fetch_or)        \
  COURSE_ATOMIC(atomicXor, T, __atomic_fetch_xor)      \
  COURSE_DEVICE T atomicCAS(T* p, T expected, T value) { \
    __atomic_compare_exchange_n(p, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    return expected;                                   \
  }
COURSE_INTEGER_ATOMICS(int)
COURSE_INTEGER_ATOMICS(unsigned)
COURSE_INTEGER_ATOMICS(unsigned long long)
COURSE_ATOMIC(atomicSub, int, __atomic_fetch_sub)
COURSE_ATOMIC(atomicSub, unsigned, __atomic_fetch_sub)
COURSE_ATOMIC(atomicMin, long long, __atomic_fetch_min)
COURSE_ATOMIC(atomicMax, long long, __atomic_fetch_max)
COURSE_ATOMIC(atomicAdd, float, __atomic_fetch_add)
COURSE_ATOMIC(atomicAdd, double, __atomic_fetch_add)
COURSE_DEVICE float atomicExch(float* p, float value) {
  return __int_as_float(atomicExch((int*)p, __float_as_int(value)));
}
COURSE_DEVICE unsigned atomicInc(unsigned* p, unsigned limit) { return __nvvm_atom_inc_gen_ui(p, limit); }
COURSE_DEVICE unsigned atomicDec(unsigned* p, unsigned limit) { return __nvvm_atom_dec_gen_ui(p, limit); }
template <class = void> COURSE_DEVICE unsigned short atomicCAS(unsigned short* p, unsigned short expected, unsigned short value) {
  asm volatile("atom.cas.b16 %0, [%1], %0, %2;" : "+h"(expected) : "l"(p), "h"(value) : "memory");
  return expected;
}

// The functions above are atomic for the whole system, which serves for any smaller scope.
#define COURSE_SCOPE(name, scope) \
  template <class T, class... Values> COURSE_DEVICE T name##scope(T* p, Values... values) { return name(p, T(values)...); }
#define COURSE_SCOPES(name) COURSE_SCOPE(name, _block) COURSE_SCOPE(name, _system)
COURSE_SCOPES(atomicAdd) COURSE_SCOPES(atomicSub) COURSE_SCOPES(atomicExch) COURSE_SCOPES(atomicCAS)
COURSE_SCOPES(atomicMin) COURSE_SCOPES(atomicMax) COURSE_SCOPES(atomicInc) COURSE_SCOPES(atomicDec)
COURSE_SCOPES(atomicAnd) COURSE_SCOPES(atomicOr) COURSE_SCOPES(atomicXor)
