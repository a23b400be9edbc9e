// Integers of any width. As in Vitis, this header also brings ap_fixed and half.
#ifndef ATTNSIM_AP_INT_H
#define ATTNSIM_AP_INT_H

#include <stdint.h>

#include "detail/ap_fixed_point.h"
#include "hls_half.h"

typedef long long ap_slong;
typedef unsigned long long ap_ulong;

#endif
