// Structs of 3 and 6 bytes travel as i24 and i48, whose stores must stop short of the next element.
struct Pixel { unsigned char r, g, b; };
struct Triple { short x, y, z; };

static Pixel pixel(int n) { return {(unsigned char)n, (unsigned char)(n >> 8), 7}; }
static Triple triple(int n) { return {short(n), short(n >> 16), 9}; }
static int sum(Pixel p) { return p.r + 3 * p.g + 5 * p.b; }
static int sum(Triple t) { return t.x + 3 * t.y + 5 * t.z; }

void top(const int in[8], int out[8], short shorts[24]) {
  Pixel pixels[8];
  Triple triples[8];
  for (int i = 7; i >= 0; i--) pixels[i] = pixel(in[i]), triples[i] = triple(in[i]);
  for (int i = 0; i < 8; i++) out[i] = sum(pixels[i]) + sum(triples[7 - i]);
  for (int i = 7; i >= 0; i--) ((Triple *)shorts)[i] = triple(in[i]);
}
