// What all port models share: pins, buffers, stalls, faults and their settings.
#pragma once

#include <algorithm>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "model.h"

namespace attnsim {

using Cycle = uint64_t;

// All ones: a NaN in every floating-point format.
constexpr uint8_t kPoison = 0xff;

// Ends the run. `code` is a diagnostic's code.
struct Fault {
    std::string code;
    std::string message;
    std::string file = {};
    int line = 0;
};

[[noreturn, gnu::cold, gnu::format(printf, 2, 3)]]
inline void fail(const char* code, const char* format, ...) {
    char message[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    throw Fault{code, message};
}

// Word sizes are only known at run time, and a call to memcpy would cost more than the copy.
inline void copy_word(void* to, const void* from, size_t bytes) {
    switch (bytes) {
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    case 64: memcpy(to, from, 64); break;
    default: memcpy(to, from, bytes);
    }
}

// One of the design's pins. One that the design lacks holds a constant, and swallows writes.
class Pin {
  public:
    Pin(const model::Wire* wire, uint64_t if_absent)
        : data_{static_cast<uint8_t*>(wire ? wire->value : new uint64_t{if_absent})},
          bytes_{wire ? (wire->bits + 7) / 8 : 0},
          name_{wire ? wire->name : ""} {}

    bool exists() const { return bytes_ != 0; }
    const char* name() const { return name_; }
    unsigned bytes() const { return bytes_; }
    uint8_t* data() const { return data_; }

    uint64_t get() const {
        uint64_t value;
        memcpy(&value, data_, sizeof value);
        return value;
    }
    bool high() const { return get() != 0; }
    void set(uint64_t value) const { memcpy(data_, &value, sizeof value); }
    bool bit(unsigned index) const { return data_[index / 8] >> (index % 8) & 1; }

    void drive(const uint8_t* word, unsigned word_bytes) const {
        copy_word(data_, word, std::min(word_bytes, bytes_));
    }
    void sample(uint8_t* word, unsigned word_bytes) const {
        copy_word(word, data_, std::min(word_bytes, bytes_));
        if (word_bytes > bytes_) memset(word + bytes_, 0, word_bytes - bytes_);
    }

  private:
    uint8_t* data_;
    unsigned bytes_;
    const char* name_;
};

// An argument's bytes, which the bench owns.
struct Buffer {
    struct Range {
        uint64_t start, stop;
    };

    std::string name;
    uint8_t* data = nullptr;
    uint64_t size = 0;
    // Sorted, and no two touch.
    std::vector<Range> writable;

    bool may_write(uint64_t offset, uint64_t bytes) const {
        const auto range = std::partition_point(writable.begin(), writable.end(),
                                                [&](Range r) { return r.stop <= offset; });
        return range != writable.end() && range->start <= offset && offset + bytes <= range->stop;
    }

    [[noreturn]] void refuse(const char* verb, int64_t offset, const Pin& pin, Cycle now) const {
        const bool inside = offset >= 0 && uint64_t(offset) < size;
        if (inside) {
            fail("out_of_bounds",
                 "`%s` is %s at byte offset %ld, which is read-only (%s, cycle %lu)", name.c_str(),
                 verb, offset, pin.name(), now);
        }
        fail("out_of_bounds",
             "`%s` is %s at byte offset %ld, outside its %lu bytes (%s, cycle %lu)", name.c_str(),
             verb, offset, size, pin.name(), now);
    }
};

// A seeded coin for one channel, so that one port's traffic never changes another's stalls.
class Stalls {
  public:
    Stalls(double probability, uint64_t seed)
        : threshold_{uint64_t(probability * 0x1p32)}, state_{seed} {}

    bool now() {
        if (!threshold_) return false;
        uint64_t z = state_ += 0x9e3779b97f4a7c15;  // SplitMix64
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        return z >> 32 < threshold_;
    }

  private:
    uint64_t threshold_, state_;
};

// The AXI rule for a channel that the design drives: what is offered stays until it is taken.
class SteadyOffer {
  public:
    SteadyOffer(Pin valid, const std::vector<Pin>& payload) : valid_{valid} {
        for (const Pin& pin : payload) {
            for (unsigned at = 0; at < pin.bytes(); at += 8)
                words_.push_back({pin.data() + at, pin.name()});
        }
    }

    bool waiting() const { return waiting_; }

    void check(bool taken, Cycle now) {
        const bool waited = std::exchange(waiting_, valid_.high() && !taken);
        if (waited) {
            compare(now);
        } else if (waiting_) {
            for (Word& word : words_) word.offered = word.get();
        }
    }

  private:
    // 64 bits of a pin.
    struct Word {
        const uint8_t* data;
        const char* pin;
        uint64_t offered = 0;

        uint64_t get() const {
            uint64_t value;
            memcpy(&value, data, sizeof value);
            return value;
        }
    };

    void compare(Cycle now) const {
        if (!valid_.high()) {
            fail("protocol", "%s fell at cycle %lu, before its transfer was accepted",
                 valid_.name(), now);
        }
        for (const Word& word : words_) {
            if (word.get() == word.offered) [[likely]]
                continue;
            fail("protocol", "%s changed at cycle %lu, while %s waited to be accepted", word.pin,
                 now, valid_.name());
        }
    }

    Pin valid_;
    std::vector<Word> words_;
    bool waiting_ = false;
};

// What the port models and the harness share during a run.
struct Session {
    std::map<std::string, Buffer> buffers;
    // True from start to done. The design may use its ports only then.
    bool in_call = false;
    // READY pins stall even while nothing is offered. This rests when the design may be stuck, so
    // that its state can repeat.
    bool stalls_when_idle = false;
    // Grows with every transfer but an on-chip memory's read.
    uint64_t transfers = 0;

    Buffer& buffer(const std::string& name) {
        Buffer& found = buffers[name];
        found.name = name;
        return found;
    }

    void require_call(const Pin& pin, Cycle now) const {
        if (in_call) [[likely]]
            return;
        fail("protocol", "%s is high at cycle %lu, before start or after done", pin.name(), now);
    }
};

// One model's settings, from lines of `key value value ...`.
class Settings {
  public:
    explicit Settings(const char* text) {
        std::istringstream lines{text};
        for (std::string line, key, value; std::getline(lines, line);) {
            std::istringstream words{line};
            words >> key;
            while (words >> value) values_[key].push_back(value);
        }
    }

    std::vector<std::string> list(const std::string& key) const {
        const auto found = values_.find(key);
        return found == values_.end() ? std::vector<std::string>{} : found->second;
    }
    std::string text(const std::string& key) const {
        const auto values = list(key);
        return values.empty() ? "" : values[0];
    }
    uint64_t number(const std::string& key) const {
        return strtoull(text(key).c_str(), nullptr, 10);
    }
    Pin pin(const std::string& role, uint64_t if_absent = 0) const {
        return {model::find(text(role)), if_absent};
    }
    Stalls stalls(uint64_t channel) const {
        return {strtod(text("stalls").c_str(), nullptr), number("seed") + (channel << 56)};
    }

  private:
    std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace attnsim
