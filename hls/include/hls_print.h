// hls::print, which adds no hardware. Nothing is printed.
#ifndef ATTNSIM_HLS_PRINT_H
#define ATTNSIM_HLS_PRINT_H

#include "detail/inline.h"

__ATTNSIM_INLINE_BEGIN
namespace hls {

template <class... _Values>
void print(const char*, const _Values&...) {}

}  // namespace hls
__ATTNSIM_INLINE_END

#endif
