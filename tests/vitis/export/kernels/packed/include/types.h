#pragma once
#include <ap_fixed.h>
#ifndef __SYNTHESIS__
#include "checks.h"
#endif

namespace shape {
constexpr int twice(int n) { return 2 * n; }
const int kSeq = ATTN_SEQ_LEN, kDim = ATTN_HEAD_DIM;
static const int kLanes = twice(LANE_PAIRS);
}  // namespace shape
using namespace shape;

typedef ap_fixed<20, 8> number;
struct Word {
  number lane[kLanes];
};
extern int calls;
float dot(const Word* a, const Word* b);
