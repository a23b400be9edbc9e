// Prints the bits of many results. Built with our headers and with AMD's, it must print the same.
// PART selects a share of the cases, since AMD's headers are slow to compile.
#include <ap_fixed.h>
#include <ap_int.h>

#include <cmath>
#include <cstdio>
#include <cstring>

namespace {

constexpr int kSamples = 200;

unsigned long long next() {
  static unsigned long long state = 0x9e3779b97f4a7c15;
  state ^= state << 13;
  state ^= state >> 7;
  return state ^= state << 17;
}

// Long runs of equal bits reach the ties and the ends of the range far more often than noise does.
template <class T>
T sample() {
  T x = 0;
  const int run = 1 << (next() % 6);
  bool bit = next() & 1;
  for (int i = 0; i < T::width; ++i) {
    if (next() % (run + 1) == 0) bit = !bit;
    x[i] = bit;
  }
  return x;
}

double sample_real(int width, int whole) {
  const double digits = double(next() >> (11 + next() % 53));
  int exponent;
  const double unit = std::frexp(digits, &exponent);
  return std::ldexp(next() & 1 ? unit : -unit, whole + 4 - int(next() % (width + 10)));
}

template <class T>
void emit_bits(const T& x) {
  for (int i = T::width - 1; i >= 0; --i) std::putchar(x[i] ? '1' : '0');
}
template <int W, bool S>
void emit(const ap_int_base<W, S>& x) {
  std::printf("int<%d,%d> ", W, S);
  emit_bits(x);
}
template <int W, int I, bool S, ap_q_mode Q, ap_o_mode O, int N>
void emit(const ap_fixed_base<W, I, S, Q, O, N>& x) {
  std::printf("fixed<%d,%d,%d> ", W, I, S);
  emit_bits(x);
}
void emit(double x) { std::printf("%a", x); }
void emit(bool x) { std::printf("%d", x); }
void emit(int x) { std::printf("%d", x); }
void emit(unsigned x) { std::printf("%u", x); }
void emit(long long x) { std::printf("%lld", x); }
void emit(unsigned long long x) { std::printf("%llu", x); }

#define SHOW(...) (std::printf("%s\t", #__VA_ARGS__), emit(__VA_ARGS__), std::putchar('\n'))
#define BEGIN() std::printf("# %s\n", __PRETTY_FUNCTION__)
#define AFTER(statement) \
  { auto c = a; statement; std::printf("%s; ", #statement); SHOW(c); }

template <class To, class From>
void converts() {
  BEGIN();
  for (int i = 0; i < kSamples; ++i) {
    const From a = sample<From>();
    const double real = sample_real(To::width, To::iwidth);
    const int whole = int(next()) >> (next() % 32);
    SHOW(a), SHOW(To(a));
    SHOW(real), SHOW(To(real)), SHOW(To(float(real)));
    SHOW(whole), SHOW(To(whole));
  }
}

template <ap_q_mode Q, ap_o_mode O, int N = 0>
void modes() {
  converts<ap_fixed<6, 3, Q, O, N>, ap_fixed<12, 6>>();
  if constexpr (O != AP_WRAP_SM) converts<ap_ufixed<6, 3, Q, O, N>, ap_fixed<12, 6>>();
}

template <ap_q_mode Q>
void every_overflow() {
  modes<Q, AP_WRAP>();
  modes<Q, AP_SAT>();
  modes<Q, AP_SAT_ZERO>();
  modes<Q, AP_SAT_SYM>();
  modes<Q, AP_WRAP_SM>();
  modes<Q, AP_WRAP, 2>();
  modes<Q, AP_WRAP_SM, 2>();
}

template <class A, class B>
void arithmetic() {
  BEGIN();
  for (int i = 0; i < kSamples; ++i) {
    const A a = sample<A>();
    const B b = sample<B>();
    SHOW(a), SHOW(b), SHOW(a + b), SHOW(a - b), SHOW(a * b), SHOW(a & b), SHOW(a | b), SHOW(a ^ b);
    SHOW(a < b), SHOW(a >= b), SHOW(a == b), SHOW(A(b));
    AFTER(c += b) AFTER(c *= b)
    if (b != 0) SHOW(a / b);
  }
}

template <class A, class B>
void remainders() {
  BEGIN();
  for (int i = 0; i < kSamples; ++i) {
    const A a = sample<A>();
    const B b = sample<B>();
    SHOW(a), SHOW(b);
    if (b == 0) continue;
    SHOW(a % b);
    AFTER(c /= b)
  }
}

template <class A>
void alone() {
  BEGIN();
  for (int i = 0; i < kSamples; ++i) {
    const A a = sample<A>();
    const int n = int(next() % (2 * A::width + 5)) - A::width - 2;
    SHOW(a), SHOW(n), SHOW(-a), SHOW(A(~a)), SHOW(!a), SHOW(a << n), SHOW(a >> n);
    SHOW(a + n), SHOW(n - a), SHOW(a * 3u), SHOW(a / 7), SHOW(a < n);
    SHOW(a.to_int()), SHOW((long long)a);
    // AMD's headers convert only the low 64 bits of an integer.
    if (A::width <= 64) SHOW(a.to_double()), SHOW(a > 0.3);
    AFTER(++c) AFTER(c--) AFTER(c >>= 1) AFTER(c -= n)
  }
}

template <class A>
void fixed_to_others() {
  BEGIN();
  for (int i = 0; i < kSamples; ++i) {
    const A a = sample<A>();
    SHOW(a), SHOW(double(a)), SHOW(double(float(a)));
    // With no whole bits, AMD's headers turn a negative number into -1.
    if (A::iwidth > 0) SHOW(ap_int<9>(a)), SHOW(ap_uint<40>(a));
  }
}

template <class A>
void ranges() {
  BEGIN();
  for (int i = 0; i < kSamples; ++i) {
    A a = sample<A>();
    const ap_uint<A::width> v = sample<ap_uint<A::width>>();
    const ap_fixed<9, 4> f = sample<ap_fixed<9, 4>>();
    const int high = next() % A::width, low = next() % A::width;
    SHOW(a), SHOW(v), SHOW(f), SHOW(high), SHOW(low);
    SHOW(ap_uint<A::width>(a.range(high, low))), SHOW(a(high, low).length()), SHOW(bool(a[low]));
    SHOW(ap_fixed<12, 8>(a(high, low))), SHOW(a.range().to_uint());
    AFTER(c(high, low) = v) AFTER(c(high, low) = -3) AFTER(c.range() = v.range())
    AFTER(c[low] = v[high]) AFTER(c[low] = 2) AFTER(c(high, low) = f.range())
    AFTER(c.range(A::width - 1, 1) = f)
  }
}

template <class A>
void integer_bits() {
  BEGIN();
  for (int i = 0; i < kSamples; ++i) {
    A a = sample<A>();
    ap_int<5> b = sample<ap_int<5>>();
    const int n = next() % A::width;
    const double real = sample_real(A::width, A::width < 60 ? A::width : 60);
    SHOW(a), SHOW(b), SHOW(n), SHOW(real);
    // AMD's headers turn a number between -1 and 0 into 1.
    if (real > 0 || real <= -1) SHOW(A(real));
    SHOW(ap_uint<A::width + 5>((a, b))), SHOW(ap_uint<A::width>((a(n, 0), b[2], b(1, 0))));
    SHOW(a.and_reduce()), SHOW(a.or_reduce()), SHOW(ap_uint<A::width>(a).xor_reduce()),
        SHOW(a.test(n));
    SHOW(a.countLeadingZeros()), SHOW(A(a(n, 0) + b)), SHOW(a(n, 0) == b(3, 0)), SHOW(a << b),
        SHOW(a[n] + b);
    AFTER(c.reverse()) AFTER(c.lrotate(n)) AFTER(c.rrotate(n)) AFTER(c.invert(n)) AFTER(c.set(n))
    AFTER(c.clear(n)) AFTER((c, b) = a * 37)
    SHOW(b);
  }
  SHOW(A("0x1f3", 16)), SHOW(A("-77")), SHOW(A("0b101")), SHOW(A("17", 8));
}

}  // namespace

int main() {
#if PART == 0
  every_overflow<AP_TRN>();
  every_overflow<AP_TRN_ZERO>();
  every_overflow<AP_RND>();
  every_overflow<AP_RND_ZERO>();
  every_overflow<AP_RND_MIN_INF>();
  every_overflow<AP_RND_INF>();
  every_overflow<AP_RND_CONV>();
  modes<AP_RND, AP_WRAP, 1>();
  modes<AP_RND, AP_WRAP_SM, 1>();
  converts<ap_fixed<16, 5>, ap_fixed<32, 8>>();
  converts<ap_fixed<8, -2, AP_RND, AP_SAT>, ap_ufixed<10, 1>>();
  converts<ap_fixed<5, 9, AP_RND_CONV, AP_SAT_SYM>, ap_fixed<14, 11>>();
  converts<ap_fixed<12, 4, AP_TRN, AP_SAT_SYM>, ap_fixed<6, 4>>();
  converts<ap_ufixed<1, 1, AP_RND, AP_SAT>, ap_fixed<5, 2>>();
  converts<ap_fixed<80, 30, AP_RND_INF, AP_SAT>, ap_fixed<100, 36>>();
#elif PART == 1
  arithmetic<ap_fixed<16, 5>, ap_fixed<32, 8>>();
  arithmetic<ap_ufixed<9, -1>, ap_fixed<7, 10>>();
  arithmetic<ap_fixed<10, 4, AP_RND, AP_SAT>, ap_uint<3>>();
  arithmetic<ap_fixed<6, 3>, ap_ufixed<40, 38>>();
  arithmetic<ap_ufixed<36, 20>, ap_fixed<6, 3>>();
  arithmetic<ap_ufixed<32, 8>, ap_fixed<16, 5>>();
  arithmetic<ap_fixed<70, 20>, ap_ufixed<24, 12>>();
  alone<ap_fixed<16, 5>>();
  alone<ap_ufixed<8, 3, AP_RND, AP_SAT>>();
  alone<ap_fixed<72, 40>>();
  fixed_to_others<ap_fixed<32, 8>>();
  fixed_to_others<ap_fixed<6, -2>>();
  fixed_to_others<ap_ufixed<70, 12>>();
  ranges<ap_fixed<16, 5>>();
#else
  arithmetic<ap_int<7>, ap_uint<12>>();
  arithmetic<ap_int<1>, ap_uint<1>>();
  arithmetic<ap_uint<32>, ap_int<20>>();
  arithmetic<ap_int<32>, ap_uint<32>>();
  arithmetic<ap_int<64>, ap_int<33>>();
  arithmetic<ap_uint<130>, ap_int<70>>();
  remainders<ap_int<9>, ap_uint<4>>();
  remainders<ap_uint<9>, ap_int<4>>();
  remainders<ap_int<6>, ap_uint<11>>();
  remainders<ap_int<8>, ap_uint<8>>();
  remainders<ap_uint<8>, ap_int<8>>();
  remainders<ap_int<70>, ap_int<11>>();
  alone<ap_int<13>>();
  alone<ap_uint<32>>();
  alone<ap_int<100>>();
  ranges<ap_int<20>>();
  ranges<ap_uint<140>>();
  integer_bits<ap_int<11>>();
  integer_bits<ap_uint<90>>();
#endif
}
