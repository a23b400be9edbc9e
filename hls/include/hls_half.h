// IEEE 754 binary16.
#ifndef ATTNSIM_HLS_HALF_H
#define ATTNSIM_HLS_HALF_H

typedef _Float16 half;

#endif
