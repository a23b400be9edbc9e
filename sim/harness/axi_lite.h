// The host's side of one s_axilite bundle: one 32-bit access at a time.
#pragma once

#include "port.h"

namespace attnsim {

class AxiLiteHost {
  public:
    explicit AxiLiteHost(const Settings& settings)
        : awvalid_{settings.pin("AWVALID")},
          awready_{settings.pin("AWREADY")},
          awaddr_{settings.pin("AWADDR")},
          wvalid_{settings.pin("WVALID")},
          wready_{settings.pin("WREADY")},
          wdata_{settings.pin("WDATA")},
          bvalid_{settings.pin("BVALID")},
          bresp_{settings.pin("BRESP")},
          arvalid_{settings.pin("ARVALID")},
          arready_{settings.pin("ARREADY")},
          araddr_{settings.pin("ARADDR")},
          rvalid_{settings.pin("RVALID")},
          rdata_{settings.pin("RDATA")},
          rresp_{settings.pin("RRESP")} {
        settings.pin("WSTRB").set(0xf);
        settings.pin("BREADY").set(1);
        settings.pin("RREADY").set(1);
    }

    void write(uint32_t offset, uint32_t value) {
        begin(kWrite, offset);
        value_ = value;
    }
    void read(uint32_t offset) { begin(kRead, offset); }

    bool busy() const { return access_ != kNone; }
    uint32_t value() const { return value_; }
    // The edge at which the design had taken all of the last request.
    Cycle accepted_at() const { return accepted_at_; }

    void edge(Cycle now) {
        if (!busy()) return;
        if (waited_++ == 0) return offer();
        const bool writing = access_ == kWrite;
        const bool requested = !awvalid_.high() && !wvalid_.high() && !arvalid_.high();
        const Pin& answer = writing ? bvalid_ : rvalid_;
        if (answer.high()) {
            if (!requested) {
                fail("protocol", "%s is high at cycle %lu, before the request was accepted",
                     answer.name(), now);
            }
            if (const Pin& response = writing ? bresp_ : rresp_; response.get() >= 2) {
                fail("protocol", "%s reports an error at cycle %lu, for the register at 0x%02x",
                     response.name(), now, offset_);
            }
            if (!writing) value_ = rdata_.get();
            access_ = kNone;
            return;
        }
        if (waited_ > kPatience) {
            const Pin& silent = awvalid_.high()   ? awready_
                                : wvalid_.high()  ? wready_
                                : arvalid_.high() ? arready_
                                                  : answer;
            fail("protocol",
                 "%s is still low at cycle %lu, %u cycles into an access to the "
                 "register at 0x%02x",
                 silent.name(), now, kPatience, offset_);
        }
        if (awready_.high()) awvalid_.set(0);
        if (wready_.high()) wvalid_.set(0);
        if (arready_.high()) arvalid_.set(0);
        if (!requested) accepted_at_ = now;
    }

  private:
    enum Access { kNone, kRead, kWrite };
    static constexpr unsigned kPatience = 10000;

    void begin(Access access, uint32_t offset) {
        access_ = access;
        offset_ = offset;
        waited_ = 0;
    }

    void offer() {
        if (access_ == kWrite) {
            awaddr_.set(offset_);
            wdata_.set(value_);
            awvalid_.set(1);
            wvalid_.set(1);
        } else {
            araddr_.set(offset_);
            arvalid_.set(1);
        }
    }

    Access access_ = kNone;
    Pin awvalid_, awready_, awaddr_, wvalid_, wready_, wdata_, bvalid_, bresp_;
    Pin arvalid_, arready_, araddr_, rvalid_, rdata_, rresp_;
    uint32_t offset_ = 0, value_ = 0;
    unsigned waited_ = 0;
    Cycle accepted_at_ = 0;
};

}  // namespace attnsim
