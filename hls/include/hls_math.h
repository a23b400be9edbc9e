// hls:: maths for float, double, half, fixed point and integers.
//
// Half is worked in float. Fixed point and integers are worked in float, or in double above 20
// bits, then rounded to nearest and saturated, so they are close to Vitis's results but not bit for
// bit.
#ifndef ATTNSIM_HLS_MATH_H
#define ATTNSIM_HLS_MATH_H

#include <cmath>

#include "ap_fixed.h"
#include "utils/x_hls_utils.h"

__ATTNSIM_INLINE_BEGIN
namespace __ap {

// The floating-point type in which a function of `_Tp` is worked.
template <class _Tp>
using _Working = _Either<(_FormatOf<_Tp>::__width <= 20), float, double>;

// What a function of `_Tp` returns: the type itself, unless that refers to another's bits.
template <class _Tp>
using _Value = _Either<_FormatOf<_Tp>::__kind == __integer, typename _FormatOf<_Tp>::_Number, _Tp>;

template <class _Tp, class _Real>
constexpr _Value<_Tp> __nearest(_Real __x) {
  using _To = _FormatOf<_Tp>;
  return typename _To::_Number(_FromBits(), __from_real<_To, AP_RND, AP_SAT, 0>(__x));
}

// Rounds to a whole number, and keeps the format.
template <ap_q_mode _Round, class _Tp>
constexpr _Value<_Tp> __whole_number(const _Tp& __x) {
  using _Whole = _IntegerFormat<__larger(_FormatOf<_Tp>::__whole, 1) + 2, true>;
  return typename _Whole::_Number(_FromBits(), __convert<_Whole, _Round, AP_WRAP, 0>(__x));
}

}  // namespace __ap

// Vitis's half promotes to float. _Float16 does not, which would leave these calls ambiguous.
#define __ATTNSIM_OF_HALF(_Name)                            \
  template <class _Tp, __ap::_If<__is_same(_Tp, half)> = 0> \
  float _Name(_Tp __x) { return __builtin_##_Name##f(__x); }
#define __ATTNSIM_PROMOTE(_Name) \
  __ATTNSIM_OF_HALF(_Name)       \
  namespace std {                \
  using ::_Name;                 \
  }
__ATTNSIM_PROMOTE(exp)
__ATTNSIM_PROMOTE(log)
__ATTNSIM_PROMOTE(sqrt)
__ATTNSIM_PROMOTE(tanh)
__ATTNSIM_PROMOTE(fabs)
#undef __ATTNSIM_PROMOTE
#undef __ATTNSIM_OF_HALF

namespace hls {

#define __ATTNSIM_REAL_1(_Name, _Float, _Double)            \
  inline float _Name(float __x) { return _Float; }          \
  inline double _Name(double __x) { return _Double; }       \
  inline float _Name##f(float __x) { return _Name(__x); }   \
  inline half _Name(half __x) { return _Name(float(__x)); } \
  inline half half_##_Name(half __x) { return _Name(__x); }
#define __ATTNSIM_BUILTIN_1(_Name) \
  __ATTNSIM_REAL_1(_Name, __builtin_##_Name##f(__x), __builtin_##_Name(__x))
#define __ATTNSIM_THROUGH_REAL_1(_Name)                                              \
  template <class _Tp>                                                               \
  __ap::_Value<_Tp> _Name(const _Tp& __x) {                                          \
    return __ap::__nearest<_Tp>(_Name(__ap::__to_native<__ap::_Working<_Tp>>(__x))); \
  }
#define __ATTNSIM_FUNCTION_1(_Name) __ATTNSIM_BUILTIN_1(_Name) __ATTNSIM_THROUGH_REAL_1(_Name)

__ATTNSIM_FUNCTION_1(exp)
__ATTNSIM_FUNCTION_1(exp2)
__ATTNSIM_FUNCTION_1(exp10)
__ATTNSIM_FUNCTION_1(expm1)
__ATTNSIM_FUNCTION_1(log)
__ATTNSIM_FUNCTION_1(log2)
__ATTNSIM_FUNCTION_1(log10)
__ATTNSIM_FUNCTION_1(log1p)
__ATTNSIM_FUNCTION_1(sqrt)
__ATTNSIM_FUNCTION_1(cbrt)
__ATTNSIM_FUNCTION_1(sin)
__ATTNSIM_FUNCTION_1(cos)
__ATTNSIM_FUNCTION_1(tan)
__ATTNSIM_FUNCTION_1(asin)
__ATTNSIM_FUNCTION_1(acos)
__ATTNSIM_FUNCTION_1(atan)
__ATTNSIM_FUNCTION_1(sinh)
__ATTNSIM_FUNCTION_1(cosh)
__ATTNSIM_FUNCTION_1(tanh)
__ATTNSIM_FUNCTION_1(erf)
__ATTNSIM_FUNCTION_1(erfc)

__ATTNSIM_REAL_1(recip, 1.0f / __x, 1.0 / __x)
__ATTNSIM_REAL_1(rsqrt, 1.0f / __builtin_sqrtf(__x), 1.0 / __builtin_sqrt(__x))
__ATTNSIM_REAL_1(sinpi, sin(float(M_PI) * __x), sin(M_PI * __x))
__ATTNSIM_REAL_1(cospi, cos(float(M_PI) * __x), cos(M_PI * __x))
__ATTNSIM_THROUGH_REAL_1(recip)
__ATTNSIM_THROUGH_REAL_1(rsqrt)
__ATTNSIM_THROUGH_REAL_1(sinpi)
__ATTNSIM_THROUGH_REAL_1(cospi)

#define __ATTNSIM_ROUNDING(_Name, _Exact) \
  __ATTNSIM_BUILTIN_1(_Name)              \
  template <class _Tp>                    \
  __ap::_Value<_Tp> _Name(const _Tp& __x) { return _Exact; }
__ATTNSIM_ROUNDING(floor, __ap::__whole_number<AP_TRN>(__x))
__ATTNSIM_ROUNDING(ceil, -__ap::__whole_number<AP_TRN>(-__x))
__ATTNSIM_ROUNDING(trunc, __ap::__whole_number<AP_TRN_ZERO>(__x))
__ATTNSIM_ROUNDING(round, __ap::__whole_number<AP_RND_INF>(__x))
__ATTNSIM_ROUNDING(rint, __ap::__whole_number<AP_RND_CONV>(__x))
__ATTNSIM_ROUNDING(nearbyint, __ap::__whole_number<AP_RND_CONV>(__x))

__ATTNSIM_BUILTIN_1(fabs)
__ATTNSIM_REAL_1(abs, fabs(__x), fabs(__x))
template <class _Tp>
__ap::_Value<_Tp> abs(const _Tp& __x) {
  return __x < 0 ? __ap::_Value<_Tp>(-__x) : __ap::_Value<_Tp>(__x);
}
template <class _Tp>
__ap::_Value<_Tp> fabs(const _Tp& __x) {
  return hls::abs(__x);
}

#define __ATTNSIM_BUILTIN_2(_Name)                                                    \
  inline float _Name(float __x, float __y) { return __builtin_##_Name##f(__x, __y); } \
  inline double _Name(double __x, double __y) { return __builtin_##_Name(__x, __y); } \
  inline float _Name##f(float __x, float __y) { return _Name(__x, __y); }             \
  inline half _Name(half __x, half __y) { return _Name(float(__x), float(__y)); }     \
  inline half half_##_Name(half __x, half __y) { return _Name(__x, __y); }
#define __ATTNSIM_FUNCTION_2(_Name)                                           \
  __ATTNSIM_BUILTIN_2(_Name)                                                  \
  template <class _Tp>                                                        \
  __ap::_Value<_Tp> _Name(const _Tp& __x, const _Tp& __y) {                   \
    using _Real = __ap::_Working<_Tp>;                                        \
    return __ap::__nearest<_Tp>(                                              \
        _Name(__ap::__to_native<_Real>(__x), __ap::__to_native<_Real>(__y))); \
  }
__ATTNSIM_FUNCTION_2(pow)
__ATTNSIM_FUNCTION_2(atan2)
__ATTNSIM_FUNCTION_2(hypot)
__ATTNSIM_FUNCTION_2(fmod)
__ATTNSIM_FUNCTION_2(copysign)
__ATTNSIM_BUILTIN_2(fmax)
__ATTNSIM_BUILTIN_2(fmin)

template <class _Tp>
constexpr _Tp max(_Tp __x, _Tp __y) {
  return __x < __y ? __y : __x;
}
template <class _Tp>
constexpr _Tp min(_Tp __x, _Tp __y) {
  return __y < __x ? __y : __x;
}
template <class _Tp>
__ap::_Value<_Tp> fmax(const _Tp& __x, const _Tp& __y) {
  return hls::max(__x, __y);
}
template <class _Tp>
__ap::_Value<_Tp> fmin(const _Tp& __x, const _Tp& __y) {
  return hls::min(__x, __y);
}

template <class _Tp>
_Tp powr(_Tp __x, _Tp __y) {
  return hls::pow(__x, __y);
}
template <class _Tp>
_Tp pown(_Tp __x, int __power) {
  using _Real = __ap::_Either<__is_floating_point(_Tp) && sizeof(_Tp) <= 4, float, double>;
  return _Tp(hls::pow(__ap::__to_native<_Real>(__x), _Real(__power)));
}
template <class _Tp>
void sincos(_Tp __x, _Tp* __sine, _Tp* __cosine) {
  *__sine = hls::sin(__x);
  *__cosine = hls::cos(__x);
}
inline void sincosf(float __x, float* __sine, float* __cosine) {
  hls::sincos(__x, __sine, __cosine);
}

inline float fma(float __x, float __y, float __z) { return __builtin_fmaf(__x, __y, __z); }
inline double fma(double __x, double __y, double __z) { return __builtin_fma(__x, __y, __z); }
inline float fmaf(float __x, float __y, float __z) { return fma(__x, __y, __z); }
inline float ldexp(float __x, int __power) { return __builtin_ldexpf(__x, __power); }
inline double ldexp(double __x, int __power) { return __builtin_ldexp(__x, __power); }
inline float ldexpf(float __x, int __power) { return ldexp(__x, __power); }

#define __ATTNSIM_CLASSIFIER(_Name)                             \
  template <class _Tp, __ap::_If<__is_floating_point(_Tp)> = 0> \
  bool _Name(_Tp __x) { return __builtin_##_Name(__x); }
__ATTNSIM_CLASSIFIER(isnan)
__ATTNSIM_CLASSIFIER(isinf)
__ATTNSIM_CLASSIFIER(isfinite)
__ATTNSIM_CLASSIFIER(isnormal)
__ATTNSIM_CLASSIFIER(signbit)

#undef __ATTNSIM_REAL_1
#undef __ATTNSIM_BUILTIN_1
#undef __ATTNSIM_THROUGH_REAL_1
#undef __ATTNSIM_FUNCTION_1
#undef __ATTNSIM_ROUNDING
#undef __ATTNSIM_BUILTIN_2
#undef __ATTNSIM_FUNCTION_2
#undef __ATTNSIM_CLASSIFIER

}  // namespace hls
__ATTNSIM_INLINE_END

#endif
