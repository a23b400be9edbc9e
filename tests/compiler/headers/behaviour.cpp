#include <ap_axi_sdata.h>
#include <ap_shift_reg.h>
#include <hls_math.h>
#include <hls_stream.h>
#include <hls_vector.h>

#include <algorithm>
#include <cassert>
#include <cstdio>
#include <cstring>
#include <deque>
#include <map>
#include <sstream>
#include <string>
#include <type_traits>

using fixed = ap_fixed<16, 5>;

static_assert(sizeof(ap_uint<1>) == 1 && sizeof(ap_int<9>) == 2 && sizeof(ap_int<24>) == 4);
static_assert(sizeof(ap_int<65>) == 16 && sizeof(ap_uint<129>) == 32 && sizeof(ap_uint<512>) == 64);
static_assert(sizeof(fixed) == 2 && sizeof(hls::vector<fixed, 32>) == 64);
static_assert(sizeof(hls::stream<ap_uint<512>, 8>) == 64);
static_assert(std::is_trivial_v<fixed> && std::is_trivial_v<ap_axiu<32, 0, 0, 0>>);
static_assert(std::is_trivial_v<hls::vector<float, 4>>);
static_assert(std::is_trivially_destructible_v<hls::stream<int>>);
static_assert(decltype(ap_axiu<24, 0, 0, 0>::keep)::width == 3);
static_assert(fixed(1.5) * fixed(-2) + 1 == -2);
static_assert(ap_uint<8>(1)[0] << 7 == 128 && fixed(1).range(15, 8) << 24 == 0x08000000);

using halves = std::numeric_limits<half>;
static_assert(halves::is_specialized && halves::has_infinity && halves::digits == 11);
static_assert(halves::lowest() == -65504 && halves::max() == 65504 && halves::infinity() > 1e38f);
static_assert(halves::min() == 1.0 / 16384 && halves::epsilon() == 1.0 / 1024);
static_assert(__builtin_bit_cast(short, halves::denorm_min()) == 1);
static_assert(__builtin_bit_cast(short, halves::quiet_NaN()) == 0x7fff);
static_assert(std::numeric_limits<const half>::max() == hls::numeric_limits<half>::max());
static_assert(!std::numeric_limits<fixed>::is_specialized);  // As in AMD's open headers.
static_assert(hls::numeric_limits<fixed>::min() == -16);
static_assert(hls::numeric_limits<fixed>::max() + hls::numeric_limits<fixed>::epsilon() == 16);
static_assert(hls::numeric_limits<ap_uint<5>>::max() == 31 && hls::numeric_limits<int>::min() < 0);

// FIFOs that hold two words.
static std::map<const void*, std::deque<std::string>> fifos;
extern "C" {
void __attnsim_stream_read(void* stream, void* value, unsigned long bytes) {
  std::memcpy(value, fifos[stream].front().data(), bytes);
  fifos[stream].pop_front();
}
void __attnsim_stream_write(void* stream, const void* value, unsigned long bytes) {
  fifos[stream].emplace_back(static_cast<const char*>(value), bytes);
}
bool __attnsim_stream_empty(const void* stream) { return fifos[stream].empty(); }
bool __attnsim_stream_full(const void* stream) { return fifos[stream].size() == 2; }
unsigned __attnsim_stream_size(const void* stream) { return fifos[stream].size(); }
}

static void streams() {
  hls::stream<fixed, 2> pair[2];
  hls::stream<fixed>& first = pair[0];
  fixed got = 9;
  assert(!first.read_nb(got) && got == 9);
  first << 1.5;
  assert(first.write_nb(2) && !first.write_nb(3) && first.size() == 2 && pair[1].empty());
  first >> got;
  assert(got == 1.5 && pair[0].read() == 2);
}

static void vectors() {
  using lanes = hls::vector<int, 4>;
  lanes v = {1, 2, 3};
  assert(v[2] == 3 && v[3] == 0);
  v += 1;
  assert(v * v - 1 == (lanes{3, 8, 15, 0}));
  assert(v.reduce_add() == 10 && v.reduce_mult() == 24 && (-v)[0] == -2);
  assert((lanes{1, 9}) < (lanes{2, 0}) && !(v < v) && v++ != v);
  hls::vector<fixed, 2> halves = 0.5;
  assert((halves * halves * 2)[1] == 0.5);
}

static void maths() {
  const double step = 1.0 / 2048;
  for (fixed x = -8; x < 2.7; x += fixed(37 * step))
    assert(std::fabs(double(hls::exp(x)) - std::exp(double(x))) <= 0.51 * step);
  assert(hls::exp(fixed(5)) == 16 - step);
  assert(std::fabs(double(hls::sqrt(ap_ufixed<40, 8>(2))) - std::sqrt(2.0)) < 2e-10);
  assert(hls::sqrt(128) == 11 && hls::recip(fixed(-4)) == -0.25 && hls::rsqrt(4.0f) == 0.5f);
  assert(hls::floor(fixed(-2.5)) == -3 && hls::ceil(fixed(-2.5)) == -2);
  assert(hls::round(fixed(-2.5)) == -3 && hls::rint(fixed(2.5)) == 2 &&
         hls::trunc(fixed(-2.5)) == -2);
  assert(hls::abs(fixed(-3)) == 3 && hls::abs(-3) == 3 && hls::pow(fixed(2), fixed(3)) == 8);
  assert(hls::max(fixed(1), fixed(2)) == 2 && std::min(fixed(1), fixed(2)) == 1);
  assert(hls::half_sqrt(half(9)) == 3 && std::sqrt(half(9)) == 3 && hls::pow(3.0f, 2) == 9);
}

static void conversions() {
  using saturating = ap_fixed<8, 4, AP_RND, AP_SAT>;
  assert(saturating(INFINITY) == 7.9375 && saturating(-1e300) == -8 &&
         saturating(half(1.25)) == 1.25);
  assert(half(fixed(0.375)) == half(0.375) && fixed(1.5) * 0.5f == 0.75f);
  // Here AMD's headers part from C, and ours do not.
  assert(ap_int<8>(-0.25) == 0 && int(ap_fixed<6, -2>(-0.1)) == 0);
  assert((ap_int<100>(1) << 80).to_double() == 0x1p80 && ap_int<11>(-1024).xor_reduce());

  volatile ap_uint<12> shared = 1;
  shared = ap_uint<12>(shared) + 4;
  assert(ap_uint<12>(shared) == 5);
  float total = 1;
  total += fixed(0.5);
  assert(total == 1.5f);

  std::ostringstream printed;
  printed << fixed(-1.5) << ' ' << ap_int<7>(-3) << ' ' << half(0.5);
  assert(printed.str() == "-1.5 -3 0.5");
}

static void shift_register() {
  static ap_shift_reg<int, 3> delay;
  for (int value = 1; value <= 3; ++value) assert(delay.shift(value) == 0);
  assert(delay.shift(4, 2, false) == 1 && delay.shift(4) == 1 && delay.read(0) == 4);
}

int main() {
  streams();
  vectors();
  maths();
  conversions();
  shift_register();
  std::puts("passed");
}
