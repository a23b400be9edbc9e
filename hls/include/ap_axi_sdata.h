// AXI4-Stream packets.
#ifndef ATTNSIM_AP_AXI_SDATA_H
#define ATTNSIM_AP_AXI_SDATA_H

#include <stddef.h>

#include "ap_int.h"

#define AXIS_ENABLE_DATA 0x01
#define AXIS_ENABLE_DEST 0x02
#define AXIS_ENABLE_ID 0x04
#define AXIS_ENABLE_KEEP 0x08
#define AXIS_ENABLE_LAST 0x10
#define AXIS_ENABLE_STRB 0x20
#define AXIS_ENABLE_USER 0x40
#define AXIS_ENABLE_ALL 0x7f
#define AXIS_DISABLE_ALL 0x00

__ATTNSIM_INLINE_BEGIN
namespace hls {

template <class _Tp, class = void>
constexpr size_t bitwidth = 8 * sizeof(_Tp);
template <class _Tp>
constexpr size_t bitwidth<_Tp, __ap::_Void<typename _Tp::_ApFormat>> = _Tp::width;
template <class _Tp>
constexpr size_t bytewidth = (bitwidth<_Tp> + 7) / 8;

// Every packet has every member, whichever are enabled. One of no width takes one bit.
template <class _Tp, size_t _User = 0, size_t _Id = 0, size_t _Dest = 0,
          unsigned char _Enabled = AXIS_ENABLE_KEEP | AXIS_ENABLE_LAST | AXIS_ENABLE_STRB,
          bool _Strict = false>
struct axis {
  _Tp data;
  ap_uint<bytewidth<_Tp>> keep;
  ap_uint<bytewidth<_Tp>> strb;
  ap_uint<_User ? _User : 1> user;
  ap_uint<1> last;
  ap_uint<_Id ? _Id : 1> id;
  ap_uint<_Dest ? _Dest : 1> dest;

#define __ATTNSIM_ACCESSORS(_Member)                          \
  decltype(_Member) get_##_Member() const { return _Member; } \
  void set_##_Member(const decltype(_Member)& __x) { _Member = __x; }
  __ATTNSIM_ACCESSORS(data)
  __ATTNSIM_ACCESSORS(keep)
  __ATTNSIM_ACCESSORS(strb)
  __ATTNSIM_ACCESSORS(user)
  __ATTNSIM_ACCESSORS(last)
  __ATTNSIM_ACCESSORS(id)
  __ATTNSIM_ACCESSORS(dest)
#undef __ATTNSIM_ACCESSORS

  void keep_all() { keep = -1; }
};

template <class _Tp, unsigned char _Enabled = AXIS_ENABLE_DATA, bool _Strict = true>
using axis_data = axis<_Tp, 0, 0, 0, _Enabled, _Strict>;

}  // namespace hls
__ATTNSIM_INLINE_END

template <size_t _Data, size_t _User = 0, size_t _Id = 0, size_t _Dest = 0,
          unsigned char _Enabled = AXIS_ENABLE_KEEP | AXIS_ENABLE_LAST | AXIS_ENABLE_STRB,
          bool _Strict = false>
using ap_axis = hls::axis<ap_int<_Data>, _User, _Id, _Dest, _Enabled, _Strict>;

template <size_t _Data, size_t _User = 0, size_t _Id = 0, size_t _Dest = 0,
          unsigned char _Enabled = AXIS_ENABLE_KEEP | AXIS_ENABLE_LAST | AXIS_ENABLE_STRB,
          bool _Strict = false>
using ap_axiu = hls::axis<ap_uint<_Data>, _User, _Id, _Dest, _Enabled, _Strict>;

template <size_t _Data, size_t _User = 0, size_t _Id = 0, size_t _Dest = 0>
using qdma_axis = hls::axis<ap_uint<_Data>, _User, _Id, _Dest>;

#endif
