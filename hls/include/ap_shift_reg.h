// A shift register that can be read at any stage. Stage 0 holds the newest value.
#ifndef ATTNSIM_AP_SHIFT_REG_H
#define ATTNSIM_AP_SHIFT_REG_H

#include "detail/inline.h"

__ATTNSIM_INLINE_BEGIN

template <class _Tp, unsigned _Depth = 32>
class ap_shift_reg {
 public:
  ap_shift_reg() = default;
  constexpr ap_shift_reg(const char*) : __stages{} {}

  _Tp read(unsigned __stage = _Depth - 1) const { return __stages[__stage]; }

  // Returns what the stage held before the shift.
  _Tp shift(_Tp __x, unsigned __stage = _Depth - 1, bool __enable = true) {
    const _Tp __before = __stages[__stage];
    if (__enable) {
      for (unsigned __to = _Depth - 1; __to > 0; --__to) {
#pragma HLS unroll
        __stages[__to] = __stages[__to - 1];
      }
      __stages[0] = __x;
    }
    return __before;
  }

 private:
  _Tp __stages[_Depth];
};

__ATTNSIM_INLINE_END

#endif
