// Functions of <cmath> with two results, which clang turns into intrinsics that return a pair.
#include <cmath>

void top(const float in[4], float out[8]) {
  int exponent;
  double whole;
  out[0] = std::modf(in[0] * 8, &out[1]);
  out[2] = std::frexp(in[1], &exponent), out[3] = exponent;
  sincosf(in[2], &out[4], &out[5]);
  out[6] = modf(in[3] * 8.0, &whole), out[7] = whole;
}
