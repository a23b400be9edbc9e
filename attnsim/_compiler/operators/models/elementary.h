// The elementary functions on bit patterns. operators.c gives them their public names.
#pragma once

#include <stdbool.h>
#include <stdint.h>

uint32_t attnsim_exp32(uint32_t a);
uint32_t attnsim_log32(uint32_t a);
uint32_t attnsim_pow32(uint32_t a, uint32_t b);
uint32_t attnsim_trig32(bool cosine, uint32_t a);

uint64_t attnsim_exp64(uint64_t a);
uint64_t attnsim_log64(uint64_t a);
uint64_t attnsim_pow64(uint64_t a, uint64_t b);
uint64_t attnsim_trig64(bool cosine, uint64_t a);
