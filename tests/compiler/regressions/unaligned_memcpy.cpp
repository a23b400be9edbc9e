// A memcpy at a run-time byte offset may straddle the words of an array.
#include <string.h>
void top(const unsigned char in[8], int out[5]) {
  int words[4] = {1, 2, 3, 4};
  memcpy((char *)words + 1 + (in[4] & 2), in, 4);
  memcpy(out, words, 16);
  memcpy(out + 4, (const char *)words + 1 + (in[5] & 2), 4);
}
