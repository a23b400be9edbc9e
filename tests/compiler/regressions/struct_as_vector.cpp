// The ABI passes these small structs as vectors, whose lanes LLVM then blends.
struct Mixed { float key; _Float16 value; };
struct Late { _Float16 a, b; float key; };
struct Halves { _Float16 a, b, c; };
struct Floats { float a, b, c; };
static Mixed mixed(float x) { Mixed made = {x + 1, (_Float16)x}; return made; }
static Late late(Mixed from) { Late made = {from.value, (_Float16)2, from.key}; return made; }
static Halves halves(Late from) { return from.key > 1 ? Halves{from.b, from.a, from.a} : Halves{from.a}; }
static Floats floats(Halves from, Late more) { return {(float)from.a, (float)from.c, more.key}; }

void top(const float in[4], float out[4][3]) {
  for (int i = 0; i < 4; i++) {
    const Late middle = late(mixed(in[i]));
    const Floats last = floats(halves(middle), middle);
    out[i][0] = last.a, out[i][1] = last.b, out[i][2] = last.c;
  }
}
