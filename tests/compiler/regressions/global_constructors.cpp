// Global constructors that loop, branch, or read another global must run in the first call.
struct Cubes {
  int cells[16], total;
  Cubes() : total(0) {
    for (int i = 0; i < 16; i++) total += cells[i] = i * i * i;
  }
} cubes;

int level = 1, seen, spare = 3;
struct Meddler {
  Meddler() {
    seen = level;
    level = 2;
    if (cubes.total < 0) spare = 4;
  }
} meddler;

void top(unsigned char at, int y[5]) {
  y[0] = cubes.cells[at & 15];
  y[1] = cubes.total;
  y[2] = seen;
  y[3] = level++;
  y[4] = spare;
}
