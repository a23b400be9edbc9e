// One port of one bank of an ap_memory or bram array.
//
// An edge that samples the enable high reads the addressed word, which the design sees from the
// next edge until the next read. Every port reads before any port writes.
#pragma once

#include "port.h"

namespace attnsim {

class RamPort {
  public:
    RamPort(const Settings& settings, Session& session)
        : enable_{settings.pin("ce")},
          address_{settings.pin("address")},
          q_{settings.pin("q")},
          we_{settings.pin("we")},
          d_{settings.pin("d")},
          session_{session},
          buffer_{session.buffer(settings.text("argument"))},
          layout_{settings.text("layout").empty() ? nullptr
                                                  : &session.buffer(settings.text("layout"))},
          word_bytes_{unsigned(settings.number("word_bytes"))},
          address_step_{settings.number("address_step")},
          byte_enables_{settings.number("byte_enables") != 0},
          may_read_outside_{settings.number("may_read_outside") != 0} {}

    bool can_read() const { return q_.exists(); }
    bool can_write() const { return we_.exists(); }

    void read_edge(Cycle now) {
        if (!enable_.high()) return;
        const uint64_t offset = addressed();
        if (offset < buffer_.size && session_.in_call) [[likely]] {
            return q_.drive(buffer_.data + offset, word_bytes_);
        }
        if (session_.in_call && !may_read_outside_ && !we_.high()) {
            buffer_.refuse("read", offset, address_, now);
        }
        memset(q_.data(), kPoison, q_.bytes());
    }

    void write_edge(Cycle now) {
        if (!we_.high() || !enable_.high()) return;
        session_.require_call(we_, now);
        ++session_.transfers;
        const uint64_t offset = addressed();
        if (!byte_enables_) {
            if (!buffer_.may_write(offset, word_bytes_))
                buffer_.refuse("written", offset, address_, now);
            return d_.sample(buffer_.data + offset, word_bytes_);
        }
        for (unsigned lane = 0; lane < word_bytes_; ++lane) {
            if (!we_.bit(std::min(lane, d_.bytes() - 1))) continue;
            if (!buffer_.may_write(offset + lane, 1))
                buffer_.refuse("written", offset + lane, address_, now);
            buffer_.data[offset + lane] = lane < d_.bytes() ? d_.data()[lane] : 0;
        }
    }

  private:
    // A byte offset in the argument, past its end if the address holds none of its words.
    uint64_t addressed() const {
        uint64_t index = address_.get();
        if (address_step_ != 1) index /= address_step_;
        if (!layout_) return index * word_bytes_;
        const auto* words = reinterpret_cast<const int64_t*>(layout_->data);
        const bool mapped = index < layout_->size / sizeof *words && words[index] >= 0;
        return mapped ? words[index] * word_bytes_ : buffer_.size;
    }

    Pin enable_, address_, q_, we_, d_;
    Session& session_;
    Buffer& buffer_;
    // For a bank of a partitioned array, the argument's word at each address, or -1.
    const Buffer* layout_;
    unsigned word_bytes_;
    uint64_t address_step_;
    bool byte_enables_, may_read_outside_;
};

}  // namespace attnsim
