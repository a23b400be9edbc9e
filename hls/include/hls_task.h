// hls::task is not supported. Including this header is harmless; using it is an error.
#ifndef ATTNSIM_HLS_TASK_H
#define ATTNSIM_HLS_TASK_H

#include "hls_stream.h"

#define hls_thread_local static

namespace hls {

struct task {
  template <class... _Arguments>
  task(_Arguments&&...) {
    static_assert(sizeof...(_Arguments) < 0,
                  "hls::task is not supported: call the function in a DATAFLOW region");
  }
};

}  // namespace hls

#endif
