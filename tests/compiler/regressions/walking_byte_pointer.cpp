// A `char*` that a loop moves, or a condition picks, may rest between two words.
#include <cstring>

void top(const int in[16], int out[16]) {
  int words[16];
  memcpy(words, in, sizeof words);
  const char* bytes = reinterpret_cast<const char*>(words);
  const char *steady = bytes, *uneven = bytes;
  for (int i = 0; i < 5; i++, steady += 3) {
    uneven += 1 + (words[i] & 3);
    memcpy(&out[i], steady, sizeof(int));
    memcpy(&out[5 + i], uneven, sizeof(int));
    memcpy(&out[10 + i], words[i] < 0 ? bytes + i : bytes + 8, sizeof(int));
  }
}
