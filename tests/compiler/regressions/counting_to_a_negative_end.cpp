// Loops that stop on `!=`, with zero between their start and their end.
void top(const unsigned char in[4], int out[4]) {
  for (int i = in[0] % 9; i != -1; i--) out[0] = out[0] / 2 + i;
  for (int i = -(in[1] % 9) - 1; i != 3; i++) out[1] = out[1] / 2 + i;
  for (long i = -4, end = in[2] % 8 * 2; i != end; i += 2) out[2] = out[2] / 2 + i;
  for (int i = 4; i != -3; i--) out[3] = out[3] / 2 + i;
}
