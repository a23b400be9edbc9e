// A constant that a global constructor computes.
#include <cmath>

const float scale = 1.0f / sqrtf(128);

void top(const float in[4], float out[4]) {
  for (int i = 0; i < 4; i++) out[i] = in[i] * scale;
}
