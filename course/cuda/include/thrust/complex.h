// thrust::complex, which works in kernels as well as on the host.
#pragma once
#include <complex>

#include "course/library.h"

COURSE_BOTH_BEGIN
namespace thrust {
template <class T> class alignas(2 * sizeof(T)) complex {
  T x, y;

 public:
  using value_type = T;
  complex() = default;
  complex(T real, T imag = T()) : x(real), y(imag) {}
  template <class Other> complex(const complex<Other>& z) : x(z.real()), y(z.imag()) {}
  template <class Other> complex(const std::complex<Other>& z) : x(z.real()), y(z.imag()) {}
  operator std::complex<T>() const { return {x, y}; }
  T real() const { return x; }
  T imag() const { return y; }
  void real(T value) { x = value; }
  void imag(T value) { y = value; }
  template <class Other> complex& operator+=(const Other& other) { return *this = *this + other; }
  template <class Other> complex& operator-=(const Other& other) { return *this = *this - other; }
  template <class Other> complex& operator*=(const Other& other) { return *this = *this * other; }
  template <class Other> complex& operator/=(const Other& other) { return *this = *this / other; }

  // These are not templates, so an operand may be an element of a device_vector.
  friend complex operator+(complex a, complex b) { return {a.x + b.x, a.y + b.y}; }
  friend complex operator-(complex a, complex b) { return {a.x - b.x, a.y - b.y}; }
  friend complex operator*(complex a, complex b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
  friend complex operator/(complex a, complex b) {
    const T size = ::fabs(b.x) + ::fabs(b.y);  // scaled first, so that the squares cannot overflow
    const complex divisor(b.x / size, -b.y / size), product = complex(a.x / size, a.y / size) * divisor;
    const T square = divisor.x * divisor.x + divisor.y * divisor.y;
    return {product.x / square, product.y / square};
  }
  friend complex operator+(complex z) { return z; }
  friend complex operator-(complex z) { return {-z.x, -z.y}; }
  friend bool operator==(complex a, complex b) { return a.x == b.x && a.y == b.y; }
  friend bool operator!=(complex a, complex b) { return !(a == b); }
  template <class Letter, class Traits> friend auto& operator<<(std::basic_ostream<Letter, Traits>& stream, complex z) {
    return stream << '(' << z.x << ',' << z.y << ')';
  }
};

// Mixed precisions give the wider one.
#define COURSE_MIXED_COMPLEX(op)                                                                                        \
  template <class Left, class Right, class Wide = complex<std::common_type_t<Left, Right>>>                             \
  Wide operator op(complex<Left> a, complex<Right> b) { return Wide(a) op Wide(b); }                                    \
  template <class T, class Real, class = std::enable_if_t<std::is_arithmetic_v<Real>>, class Wide = complex<std::common_type_t<T, Real>>> \
  Wide operator op(complex<T> a, Real b) { return Wide(a) op Wide(b); }                                                 \
  template <class T, class Real, class = std::enable_if_t<std::is_arithmetic_v<Real>>, class Wide = complex<std::common_type_t<T, Real>>> \
  Wide operator op(Real a, complex<T> b) { return Wide(a) op Wide(b); }
COURSE_MIXED_COMPLEX(+) COURSE_MIXED_COMPLEX(-) COURSE_MIXED_COMPLEX(*) COURSE_MIXED_COMPLEX(/)

template <class T> T abs(complex<T> z) { return ::hypot(z.real(), z.imag()); }
template <class T> T arg(complex<T> z) { return ::atan2(z.imag(), z.real()); }
template <class T> T norm(complex<T> z) { return z.real() * z.real() + z.imag() * z.imag(); }
template <class Size, class Angle = Size> auto polar(Size size, Angle angle = Angle()) {
  return complex<std::common_type_t<Size, Angle>>(size * ::cos(angle), size * ::sin(angle));
}

#define COURSE_COMPLEX(name) template <class T> complex<T> name(complex<T> z)
COURSE_COMPLEX(conj) { return {z.real(), -z.imag()}; }
COURSE_COMPLEX(exp) { return thrust::polar(::exp(z.real()), z.imag()); }
COURSE_COMPLEX(log) { return {::log(thrust::abs(z)), thrust::arg(z)}; }
COURSE_COMPLEX(log10) { return thrust::log(z) / T(2.302585092994045684); }
COURSE_COMPLEX(sqrt) {
  const T larger = ::sqrt((::fabs(z.real()) + thrust::abs(z)) / 2), smaller = larger ? ::fabs(z.imag()) / (2 * larger) : 0;
  if (z.real() < 0) return {smaller, ::copysign(larger, z.imag())};
  return {larger, ::copysign(smaller, z.imag())};
}
COURSE_COMPLEX(sin) { return {::sin(z.real()) * ::cosh(z.imag()), ::cos(z.real()) * ::sinh(z.imag())}; }
COURSE_COMPLEX(cos) { return {::cos(z.real()) * ::cosh(z.imag()), -::sin(z.real()) * ::sinh(z.imag())}; }
COURSE_COMPLEX(sinh) { return {::sinh(z.real()) * ::cos(z.imag()), ::cosh(z.real()) * ::sin(z.imag())}; }
COURSE_COMPLEX(cosh) { return {::cosh(z.real()) * ::cos(z.imag()), ::sinh(z.real()) * ::sin(z.imag())}; }
template <class T, class Power> auto pow(complex<T> z, Power power) { return thrust::exp(thrust::log(z) * power); }
}  // namespace thrust
COURSE_BOTH_END
