// IEEE 754 binary16.
#ifndef ATTNSIM_HLS_HALF_H
#define ATTNSIM_HLS_HALF_H

#include "detail/ap_format.h"

typedef _Float16 half;

__ATTNSIM_INLINE_BEGIN

// Lets a kernel's debug prints compile, without <ostream>.
template <class _Stream, class _Tp, class = typename _Stream::char_type,
          __ap::_If<__is_same(_Tp, half)> = 0>
_Stream& operator<<(_Stream& __out, _Tp __x) {
  __out << float(__x);
  return __out;
}

__ATTNSIM_INLINE_END

#endif
