// A negative int, widened to unsigned and then made a float, in a loop that invites vectorising.
#include <cstdint>

void top(const int32_t in[40], float out[16]) {
  for (int i = 0; i < 16; i++) out[i] = (float)(uint64_t)in[21 - i] * 0x1p-61f;
}
