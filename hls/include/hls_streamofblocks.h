// hls::stream_of_blocks is not supported. Including this header is harmless; using it is an error.
#ifndef ATTNSIM_HLS_STREAMOFBLOCKS_H
#define ATTNSIM_HLS_STREAMOFBLOCKS_H

#include "hls_stream.h"

namespace hls {

template <class _Block, int _Depth = 2>
class stream_of_blocks {
  static_assert(sizeof(_Block) == 0,
                "hls::stream_of_blocks is not supported: pass an array between DATAFLOW processes");
};

}  // namespace hls

#endif
