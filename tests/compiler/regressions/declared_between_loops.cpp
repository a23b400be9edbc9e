// A stream that is declared between two loops, in a block with no instruction, keeps its type.
#include <hls_stream.h>

void top(const int in[8], int out[8]) {
  for (int i = 0; i < 8; i++) out[i] = in[i];
  hls::stream<short, 8> queue;
  for (int i = 0; i < 8; i++) queue << in[7 - i];
  for (int i = 0; !queue.empty(); i++) out[i] ^= queue.read();
}
