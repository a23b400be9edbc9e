// Prints every operator's result on references to bits, beside every other kind of operand.
// A pair that does not compile prints nothing, so AMD's headers decide which lines must agree.
#include <ap_fixed.h>
#include <ap_int.h>

#include <cstdio>
#include <initializer_list>
#include <type_traits>

namespace {

struct Words {
  ap_uint<12> word;
  ap_int<12> signed_word;
  ap_fixed<12, 5> fixed;
  ap_uint<3> high, low;

  explicit Words(int bits) : word(bits), signed_word(bits), high(bits >> 3), low(bits) {
    fixed.range() = bits;
  }
};

#define OPERAND(Name, ...)                           \
  struct Name {                                      \
    static constexpr const char* name = #Name;       \
    static auto of(Words& w) { return __VA_ARGS__; } \
  };
OPERAND(Bit, w.word[0])
OPERAND(FixedBit, w.fixed[0])
OPERAND(Range, w.word(4, 0))
OPERAND(SignedRange, w.signed_word(4, 0))
OPERAND(FixedRange, w.fixed(4, 0))
OPERAND(Concat, (w.high, w.low))
OPERAND(Int, w.word.to_int() % 32)
OPERAND(Negative, -w.word.to_int() % 32)
OPERAND(Unsigned, w.word.to_uint() % 32)
OPERAND(ApUint, ap_uint<5>(w.word))
OPERAND(Float, w.word.to_int() % 32 + 0.5f)

// The width and the sign of a result decide what the next operator makes of it.
template <int W, bool S>
void emit(const ap_int_base<W, S>& x) {
  std::printf(" ap<%d,%d>:%lld", W, S, x.to_int64());
}
template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
void emit(T x) {
  std::printf(" c<%zu,%d>:%.1Lf", sizeof x, std::is_signed_v<T>, (long double)x);
}

template <class A, class B, class Operator>
void apply(const char* symbol, Operator op) {
  using Left = decltype(A::of(std::declval<Words&>()));
  using Right = decltype(B::of(std::declval<Words&>()));
  if constexpr (std::is_invocable_v<Operator, Left&, Right&>) {
    std::printf("%s %s %s\t", A::name, symbol, B::name);
    for (int left : {0xf37, 0x0a2, 0x801})
      for (int right : {0x01f, 0x101, 0x007}) {
        Words x(left), y(right);
        Left a = A::of(x);
        Right b = B::of(y);
        emit(op(a, b));
      }
    std::putchar('\n');
  }
}

#define APPLY(symbol, ...) \
  apply<A, B>(symbol, [](auto& a, auto& b) -> decltype(__VA_ARGS__) { return __VA_ARGS__; });
#define BINARY(op) APPLY(#op, a op b)

template <class A, class B>
void binary() {
  BINARY(+) BINARY(-) BINARY(*) BINARY(/) BINARY(%) BINARY(&) BINARY(|) BINARY(^)
  BINARY(==) BINARY(<) BINARY(>=) BINARY(&&)
  // C leaves a shift by a negative count undefined, or by more than 31.
  if constexpr (!std::is_same_v<B, Negative>) { BINARY(<<) BINARY(>>) }
}

template <class A, class... Others>
void beside() {
  using B = A;
  APPLY("negated", -a) APPLY("plus", +a) APPLY("inverted", ~a) APPLY("not", !a)
  (binary<A, Others>(), ...);
  (binary<Others, A>(), ...);
}

template <class... References>
void every_pair() {
  (beside<References, References..., Int, Negative, Unsigned, ApUint, Float>(), ...);
}

}  // namespace

int main() { every_pair<Bit, FixedBit, Range, SignedRange, FixedRange, Concat>(); }
