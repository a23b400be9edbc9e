// The plainest Verilator bench for a generated kernel: two evals a cycle, a flat memory with a
// fixed latency, and no checks. cosim_speed.py writes `design.h`, which lists the pins.
//
//     bare_loop IMAGE LATENCY CYCLES
#include <cstring>
#include <deque>
#include <fstream>
#include <iterator>
#include <vector>

#include "Vtop.h"
#include "design.h"

namespace {

std::vector<char> memory;
uint64_t now, latency;

struct Burst {
    uint64_t address, beats, due;
    unsigned beat_bytes;
};

struct Bundle {
    std::deque<Burst> reads, writes;
    std::deque<uint64_t> responses;
};

void take_beat(std::deque<Burst>& bursts) {
    bursts.front().address += bursts.front().beat_bytes;
    if (--bursts.front().beats == 0) bursts.pop_front();
}

template <typename Data>
char* word_at(uint64_t address, const Data&) {
    return &memory[address & -sizeof(Data)];
}

#define DECLARE(name) Bundle name;
#define PIN(name, role) top.m_axi_##name##_##role
#define SAMPLE(name)                                                                             \
    if (PIN(name, RVALID) && PIN(name, RREADY)) take_beat(name.reads);                           \
    if (PIN(name, BVALID) && PIN(name, BREADY)) name.responses.pop_front();                      \
    if (PIN(name, WVALID) && PIN(name, WREADY)) {                                                \
        char* word = word_at(name.writes.front().address, PIN(name, WDATA));                     \
        for (unsigned i = 0; i < sizeof PIN(name, WDATA); ++i) {                                 \
            if (PIN(name, WSTRB) >> i & 1)                                                       \
                word[i] = reinterpret_cast<char*>(&PIN(name, WDATA))[i];                         \
        }                                                                                        \
        if (PIN(name, WLAST)) name.responses.push_back(now + latency);                           \
        take_beat(name.writes);                                                                  \
    }                                                                                            \
    if (PIN(name, ARVALID) && PIN(name, ARREADY)) {                                              \
        name.reads.push_back(                                                                    \
            {PIN(name, ARADDR), PIN(name, ARLEN) + 1u, now + latency, 1u << PIN(name, ARSIZE)}); \
    }                                                                                            \
    if (PIN(name, AWVALID)) {                                                                    \
        name.writes.push_back(                                                                   \
            {PIN(name, AWADDR), PIN(name, AWLEN) + 1u, 0, 1u << PIN(name, AWSIZE)});             \
    }
#define DRIVE(name)                                                                   \
    PIN(name, AWREADY) = 1;                                                           \
    PIN(name, ARREADY) = name.reads.size() < 256;                                     \
    PIN(name, WREADY) = !name.writes.empty();                                         \
    PIN(name, BVALID) = !name.responses.empty() && name.responses.front() <= now;     \
    if ((PIN(name, RVALID) = !name.reads.empty() && name.reads.front().due <= now)) { \
        auto& data = PIN(name, RDATA);                                                \
        memcpy(&data, word_at(name.reads.front().address, data), sizeof data);        \
        PIN(name, RLAST) = name.reads.front().beats == 1;                             \
    }

BUNDLES(DECLARE)

void cycle(Vtop& top) {
    BUNDLES(DRIVE)
    top.ap_clk = 0;
    top.eval();
    BUNDLES(SAMPLE)
    top.ap_clk = 1;
    top.eval();
    ++now;
}

void write_register(Vtop& top, uint32_t offset, uint32_t value) {
    top.s_axi_control_AWADDR = offset;
    top.s_axi_control_WDATA = value;
    top.s_axi_control_WSTRB = 0xf;
    top.s_axi_control_AWVALID = top.s_axi_control_WVALID = top.s_axi_control_BREADY = 1;
    while (!top.s_axi_control_BVALID) cycle(top);
    top.s_axi_control_AWVALID = top.s_axi_control_WVALID = 0;
    cycle(top);
}

}  // namespace

int main(int, char** argv) {
    std::ifstream image{argv[1], std::ios::binary};
    memory.assign(std::istreambuf_iterator<char>{image}, {});
    latency = std::stoull(argv[2]);
    Vtop top;
    for (int i = 0; i < 16; ++i) cycle(top);
    top.ap_rst_n = 1;
    const uint32_t registers[][2] = {REGISTERS};
    for (const auto& [offset, value] : registers) write_register(top, offset, value);
    unsigned long beats = 0;
    for (const uint64_t end = now + std::stoull(argv[3]); now < end;) {
        cycle(top);
#define COUNT(name) beats += PIN(name, RVALID) & PIN(name, RREADY);
        BUNDLES(COUNT)
    }
    return beats == 0;  // a design that never started would look very fast
}
