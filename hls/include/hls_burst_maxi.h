// hls::burst_maxi is not supported. Including this header is harmless; using it is an error.
#ifndef ATTNSIM_HLS_BURST_MAXI_H
#define ATTNSIM_HLS_BURST_MAXI_H

#include "hls_stream.h"

namespace hls {

template <class _Tp>
class burst_maxi {
  static_assert(
      sizeof(_Tp) == 0,
      "hls::burst_maxi is not supported: take a pointer, and read it in a pipelined loop");
};

}  // namespace hls

#endif
