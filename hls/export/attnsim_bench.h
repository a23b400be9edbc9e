// Replays attnsim's stimuli on a kernel and judges its outputs. Needs C++11 and nothing of attnsim.
//
// vectors/calls.txt holds one command a line:
//   case NAME required|advisory   starts a stimulus; failing an advisory one only warns
//   load ARGUMENT FILE            fills an argument with the bytes of a file
//   call                          calls the kernel
//   words ARGUMENT COUNT          a stream must now hold so many words
//   compare TENSOR ARGUMENT FILE LAYOUT
//                                 FILE has two doubles a number: its value and the error allowed
//   total TENSOR LIMIT            the tensor's squared errors in this stimulus may sum to LIMIT
//   end                           ends the stimulus
#ifndef ATTNSIM_BENCH_H
#define ATTNSIM_BENCH_H

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>
#ifdef __linux__
#include <sys/resource.h>
#endif

namespace attnsim {

using Bytes = std::vector<unsigned char>;

[[noreturn]] inline void give_up(const std::string& why) {
  std::printf("error: %s\n", why.c_str());
  std::exit(2);
}

inline Bytes read_vector(const std::string& name) {
  std::ifstream file("vectors/" + name, std::ios::binary | std::ios::ate);
  if (!file) give_up("cannot open vectors/" + name + "; run this from the folder above vectors/");
  Bytes bytes(static_cast<std::size_t>(file.tellg()));
  file.seekg(0).read(reinterpret_cast<char*>(bytes.data()), bytes.size());
  return bytes;
}

// Where the numbers of a tensor lie in an argument's bytes, and what their bits mean.
struct Layout {
  std::size_t start_byte, word_bytes, lanes, stride_bits;
  std::string kind;  // signed, unsigned, float, or fnuz: a float whose minus zero is its NaN
  int bits, fraction_bits, bias;
  double largest;

  // A NaN comes out as an infinity.
  double number(const Bytes& bytes, std::size_t index) const {
    std::size_t at = 8 * (start_byte + index / lanes * word_bytes) + index % lanes * stride_bits;
    if (at + bits > 8 * bytes.size()) return HUGE_VAL;
    std::uint64_t code = 0;
    for (int bit = 0; bit < bits; ++bit, ++at) {
      code |= std::uint64_t(bytes[at / 8] >> at % 8 & 1) << bit;
    }
    const std::uint64_t top = std::uint64_t(1) << (bits - 1), rest = code & (top - 1);
    if (kind == "unsigned") return std::ldexp(double(code), -fraction_bits);
    if (kind == "signed") {
      return std::ldexp(double(std::int64_t((code ^ top) - top)), -fraction_bits);
    }
    const std::uint64_t one = std::uint64_t(1) << fraction_bits;
    const int exponent = int(rest / one);
    const double significand = double(rest % one + (exponent ? one : 0));
    const double size = std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
    if (size > largest || (kind == "fnuz" && code == top)) return HUGE_VAL;
    return code & top ? -size : size;
  }
};

class Argument {
 public:
  virtual ~Argument() {}
  virtual void load(const Bytes& bytes) = 0;
  // What the argument holds now. This empties a stream.
  virtual Bytes collect() = 0;
  virtual std::size_t word_bytes() const = 0;
};

class Bench {
 public:
  // The command line may name the stimuli to run.
  Bench(int argc, char** argv) : wanted_(argv + 1, argv + argc), unseen_(wanted_) {
    const Bytes text = read_vector("calls.txt");
    script_.str(std::string(text.begin(), text.end()));
#ifdef __linux__
    rlimit stack;  // Kernels keep whole tensors in local arrays.
    if (getrlimit(RLIMIT_STACK, &stack) == 0) {
      stack.rlim_cur = stack.rlim_max;
      setrlimit(RLIMIT_STACK, &stack);
    }
#endif
  }

  void add(const std::string& name, Argument* argument) { arguments_[name] = argument; }

  // Judges the call before, and loads the next. False when there is none.
  bool next_call() {
    collected_.clear();
    for (std::string text; std::getline(script_, text);) {
      std::istringstream line(text);
      std::string command;
      line >> command;
      if (command == "case") start_case(line);
      else if (skipping_ || command.empty()) continue;
      else if (command == "call") return true;
      else if (command == "load") load(line);
      else if (command == "words") count_words(line);
      else if (command == "compare") compare(line);
      else if (command == "total") total(line);
      else if (command == "end") end_case();
      else line.setstate(std::ios::failbit);
      if (!line) give_up("vectors/calls.txt has a bad line: " + text);
    }
    return false;
  }

  // For `main` to return: 0 only if every required stimulus passed.
  int status() const {
    if (!unseen_.empty()) give_up("there is no stimulus named " + *unseen_.begin());
    if (ended_ == 0 || ended_ != started_) give_up("vectors/calls.txt is cut short");
    std::puts(failed_ ? "FAIL" : "PASS");
    return failed_;
  }

 private:
  void start_case(std::istream& line) {
    std::string need;
    line >> case_ >> need;
    required_ = need != "advisory";
    skipping_ = !wanted_.empty() && !wanted_.count(case_);
    unseen_.erase(case_);
    started_ += !skipping_;
    share_ = 0;
    squares_.clear();
  }

  void end_case() {
    ++ended_;
    if (share_ <= 1) {
      std::printf("%s: passed, with %.2g %% of the tolerance used\n", case_.c_str(), 100 * share_);
    } else {
      const char* verdict = required_ ? "FAILED" : "warning, on inputs beyond the stated range";
      std::printf("%s: %s: %s\n", case_.c_str(), verdict, worst_.c_str());
      failed_ = failed_ || required_;
    }
    std::fflush(stdout);
  }

  Argument& argument(const std::string& name) {
    if (!arguments_.count(name)) give_up("the testbench has no argument named " + name);
    return *arguments_[name];
  }

  const Bytes& collected(const std::string& name) {
    if (!collected_.count(name)) collected_[name] = argument(name).collect();
    return collected_[name];
  }

  void load(std::istream& line) {
    std::string name, file;
    if (line >> name >> file) argument(name).load(read_vector(file));
  }

  void count_words(std::istream& line) {
    std::string name;
    std::size_t expected;
    if (!(line >> name >> expected)) return;
    const std::size_t got = collected(name).size() / argument(name).word_bytes();
    if (got != expected && is_worst(HUGE_VAL)) {
      worst_ = name + " holds " + std::to_string(got) + " words, not " + std::to_string(expected);
      required_ = true;
    }
  }

  void compare(std::istream& line) {
    std::string tensor, name, file;
    Layout layout;
    line >> tensor >> name >> file >> layout.start_byte >> layout.word_bytes >> layout.lanes >>
        layout.stride_bits >> layout.kind >> layout.bits >> layout.fraction_bits >> layout.bias >>
        layout.largest;
    if (!line) return;
    const Bytes& bytes = collected(name);
    const Bytes golden = read_vector(file);
    struct { double value, allowed; } expected;
    double& squares = squares_[tensor];
    if (golden.size() < sizeof expected) give_up("vectors/" + file + " is empty");
    for (std::size_t index = 0; index < golden.size() / sizeof expected; ++index) {
      std::memcpy(&expected, &golden[index * sizeof expected], sizeof expected);
      if (std::isnan(expected.value)) continue;  // padding
      const double got = layout.number(bytes, index), error = std::fabs(got - expected.value);
      squares += error * error;
      if (error > 0 && is_worst(error / expected.allowed)) {
        std::ostringstream text;
        text << "number " << index << " of " << name << " is " << got << ", not " << expected.value;
        worst_ = text.str();
      }
    }
  }

  void total(std::istream& line) {
    std::string tensor;
    double limit;
    if (!(line >> tensor >> limit)) return;
    // A bad element says more than a bad total, so keep its message.
    if (squares_[tensor] > 0 && share_ <= 1 && is_worst(std::sqrt(squares_[tensor] / limit))) {
      worst_ = tensor + " has " + std::to_string(share_) + " times the RMS error allowed";
    }
  }

  bool is_worst(double share) {
    if (share <= share_) return false;
    share_ = share;
    return true;
  }

  std::set<std::string> wanted_, unseen_;
  std::istringstream script_;
  std::map<std::string, Argument*> arguments_;
  std::map<std::string, Bytes> collected_;
  std::string case_, worst_;
  bool required_ = true, skipping_ = true, failed_ = false;
  int started_ = 0, ended_ = 0;
  double share_ = 0;  // Of the tolerance, at the stimulus's worst
  std::map<std::string, double> squares_;
};

// The type of a function's parameter, counted from 0, and of its result.
template <class Function>
struct Signature;

template <class Returned, class... Parameters>
struct Signature<Returned(Parameters...)> {
  using Result = Returned;
  template <int Index>
  using Parameter = typename std::tuple_element<Index, std::tuple<Parameters...>>::type;
};

// Hands a stored object to a parameter, which is a pointer to it, a reference or a copy.
template <class Parameter>
struct Passing {
  using Object = typename std::remove_cv<typename std::remove_reference<Parameter>::type>::type;
  static Object& pass(Object* object) { return *object; }
};

template <class Pointee>
struct Passing<Pointee*> {
  using Object = typename std::remove_cv<Pointee>::type;
  static Object* pass(Object* object) { return object; }
};

// An array or a scalar.
template <class Parameter, std::size_t WordBytes>
class Memory : public Argument {
  using Object = typename Passing<Parameter>::Object;
  static_assert(sizeof(typename std::remove_all_extents<Object>::type) == WordBytes,
                "this compiler gives the argument's words another size than the vectors have");
  static const std::size_t kAlignment = 4096;

 public:
  Memory(Bench& bench, const char* name) { bench.add(name, this); }

  auto get() -> decltype(Passing<Parameter>::pass(nullptr)) {
    return Passing<Parameter>::pass(reinterpret_cast<Object*>(start()));
  }
  void load(const Bytes& bytes) override {
    storage_.resize(bytes.size() + kAlignment);
    std::copy(bytes.begin(), bytes.end(), start());
  }
  Bytes collect() override { return Bytes(start(), start() + storage_.size() - kAlignment); }
  std::size_t word_bytes() const override { return WordBytes; }

 private:
  unsigned char* start() {
    return storage_.data() + -reinterpret_cast<std::uintptr_t>(storage_.data()) % kAlignment;
  }

  Bytes storage_ = Bytes(kAlignment);
};

// An hls::stream. Its words are copied whole, unless `member` is called.
template <class Parameter, std::size_t WordBytes>
class Stream : public Argument {
  using Object = typename Passing<Parameter>::Object;

 public:
  using Word = decltype(std::declval<Object&>().read());

  Stream(Bench& bench, const char* name) { bench.add(name, this); }

  auto get() -> decltype(Passing<Parameter>::pass(nullptr)) {
    return Passing<Parameter>::pass(&stream_);
  }

  // Says where the vectors hold a member. Vitis's releases lay AXI-Stream packets out differently.
  template <class Member, class Owner>
  void member(Member Owner::*which, std::size_t offset) {
    Word word;
    const std::size_t own = raw(word.*which) - raw(word);
    spans_.push_back({own, offset, sizeof(Member)});
  }

  void load(const Bytes& bytes) override {
    for (std::size_t at = 0; at + WordBytes <= bytes.size(); at += WordBytes) {
      Word word;
      std::memset(raw(word), 0, sizeof word);
      for (const Span& span : spans()) {
        std::memcpy(raw(word) + span.in_word, &bytes[at + span.in_vector], span.bytes);
      }
      stream_.write(word);
    }
  }

  Bytes collect() override {
    Bytes bytes;
    for (std::size_t at = 0; !stream_.empty(); at += WordBytes) {
      Word word = stream_.read();
      bytes.resize(at + WordBytes);
      for (const Span& span : spans()) {
        std::memcpy(&bytes[at + span.in_vector], raw(word) + span.in_word, span.bytes);
      }
    }
    return bytes;
  }

  std::size_t word_bytes() const override { return WordBytes; }

 private:
  struct Span {
    std::size_t in_word, in_vector, bytes;
  };

  template <class Anything>
  static unsigned char* raw(Anything& object) {
    return &reinterpret_cast<unsigned char&>(object);
  }

  const std::vector<Span>& spans() {
    if (spans_.empty()) {
      if (sizeof(Word) != WordBytes) give_up("a stream's words differ in size from the vectors'");
      spans_.push_back({0, 0, WordBytes});
    }
    return spans_;
  }

  Object stream_;
  std::vector<Span> spans_;
};

}  // namespace attnsim

// attnsim's own hls_stream.h leaves the queues to whoever runs the kernel. Vitis's has its own.
#ifdef ATTNSIM_NATIVE_STREAMS
namespace attnsim {
inline std::deque<Bytes>& queue_of(const void* stream) {
  static std::map<const void*, std::deque<Bytes>> queues;
  return queues[stream];
}
}  // namespace attnsim

extern "C" {
void __attnsim_stream_read(void* stream, void* value, unsigned long bytes) {
  std::deque<attnsim::Bytes>& queue = attnsim::queue_of(stream);
  if (queue.empty()) attnsim::give_up("an empty stream is read");
  std::memcpy(value, queue.front().data(), bytes);
  queue.pop_front();
}
void __attnsim_stream_write(void* stream, const void* value, unsigned long bytes) {
  const unsigned char* first = static_cast<const unsigned char*>(value);
  attnsim::queue_of(stream).emplace_back(first, first + bytes);
}
bool __attnsim_stream_empty(const void* stream) { return attnsim::queue_of(stream).empty(); }
bool __attnsim_stream_full(const void*) { return false; }
unsigned __attnsim_stream_size(const void* stream) { return attnsim::queue_of(stream).size(); }
}
#endif

#endif
