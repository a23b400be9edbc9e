// The limits of ap_int and ap_fixed, which std::numeric_limits does not know in AMD's open headers.
// The guard is AMD's, since some projects bring their own copy of this header.
#ifndef X_HLS_UTILS_H
#define X_HLS_UTILS_H

#include "../ap_fixed.h"

__ATTNSIM_INLINE_BEGIN
namespace hls {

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
__ATTNSIM_INLINE_END

#endif
