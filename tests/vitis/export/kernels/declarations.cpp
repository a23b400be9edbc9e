// A top whose head leads to many forms of declaration.
#include <ap_int.h>
#include <array>
extern "C" {
#include <string.h>
}
namespace a::b { constexpr int twice(int n) { return 2 * n; } enum Mode { kRows = 4, kCols }; }
using namespace a::b;
namespace c = a::b;
using std::array;
namespace unused::inner { int x; }
using namespace unused::inner;
using namespace c;
const int kDepth(3), kOther = 2;
typedef const int extent;
extent kWide = c::twice(kDepth);
template <int N> constexpr int kSquare = N * N;
typedef float (*row_pointer)[kRows];
typedef struct { char tag; int value; } __attribute__((packed)) Packed, *PackedPointer;
struct Base { short s; } counter;
static int helper(int x) { return x + counter.s; }
template <class T> struct Box : Base { T item[kSquare<2>]; int get() { return helper(1); } int far(); };
template <class T> int Box<T>::far() { return 1; }
template <> struct Box<char> { char é; };
template <class T> using Alias = Box<T>;
typedef float quad __attribute__((vector_size(16)));
int calls;
void top(row_pointer r, Packed p[kWide], Alias<ap_int<kCols>> b[2], array<int, kOther>& q, quad* v, int calls);
void top(row_pointer r, Packed p[kWide], Alias<ap_int<kCols>> b[2], array<int, kOther>& q, quad* v, int calls) {
#pragma HLS interface m_axi port=r
  r[0][0] = b[0].get();
}
