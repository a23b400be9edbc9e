#include "types.h"

int calls = 0;

float dot(const Word* a, const Word* b) {
  float sum = 0;
  for (int d = 0; d < kDim; d++) {
    sum += float(a[d / kLanes].lane[d % kLanes]) * float(b[d / kLanes].lane[d % kLanes]);
  }
  return sum;
}
