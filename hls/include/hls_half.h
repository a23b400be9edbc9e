// IEEE 754 binary16, and the limits of every number type.
#ifndef ATTNSIM_HLS_HALF_H
#define ATTNSIM_HLS_HALF_H

// A kernel may have made macros of these names, which numeric_limits uses.
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("epsilon")
#undef min
#undef max
#undef epsilon

#include <limits>

#include "detail/ap_format.h"

typedef _Float16 half;

__ATTNSIM_INLINE_BEGIN

// What is not stated here is as it is for float.
template <>
struct std::numeric_limits<half> : std::numeric_limits<float> {
  static constexpr int digits = 11, digits10 = 3, max_digits10 = 5;
  static constexpr int min_exponent = -13, min_exponent10 = -4;
  static constexpr int max_exponent = 16, max_exponent10 = 4;

  static constexpr half min() noexcept { return 0x1p-14f16; }
  static constexpr half max() noexcept { return 65504.0f16; }
  static constexpr half lowest() noexcept { return -65504.0f16; }
  static constexpr half denorm_min() noexcept { return 0x1p-24f16; }
  static constexpr half epsilon() noexcept { return 0x1p-10f16; }
  static constexpr half round_error() noexcept { return 0.5f16; }
  static constexpr half infinity() noexcept { return __builtin_inff16(); }
  static constexpr half quiet_NaN() noexcept { return __builtin_nanf16("0x1ff"); }
  static constexpr half signaling_NaN() noexcept { return __builtin_nansf16("0x1ff"); }
};

namespace hls {

// The limits of ap_int and ap_fixed, which std::numeric_limits does not know in AMD's open headers.
template <class _Tp, class = void>
struct numeric_limits : std::numeric_limits<_Tp> {};

template <class _Tp>
struct numeric_limits<_Tp, __ap::_Void<typename _Tp::_ApFormat>> {
  static constexpr _Tp min() { return __with_bits(__sign_bit); }
  static constexpr _Tp max() { return __with_bits(~__sign_bit); }
  static constexpr _Tp epsilon() { return __with_bits(1); }

 private:
  using _Layout = typename _Tp::_ApFormat;
  using _Word = __ap::_Unsigned<_Layout::__width>;
  static constexpr _Word __sign_bit = _Word(_Layout::__sign) << (_Layout::__width - 1);

  static constexpr _Tp __with_bits(_Word __x) {
    return {__ap::_FromBits(), __ap::__wrap<_Layout::__width, _Layout::__sign>(__x)};
  }
};

}  // namespace hls

// Lets a kernel's debug prints compile, without <ostream>.
template <class _Stream, class _Tp, class = typename _Stream::char_type,
          __ap::_If<__is_same(_Tp, half)> = 0>
_Stream& operator<<(_Stream& __out, _Tp __x) {
  __out << float(__x);
  return __out;
}

__ATTNSIM_INLINE_END

#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("epsilon")

#endif
