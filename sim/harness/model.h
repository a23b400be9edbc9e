// What the harness knows of a design. model.cpp implements it, and is compiled with each design.
//
// The design sits in a generated wrapper that puts a register in front of every input. A port model
// therefore acts like clocked logic: before an edge it reads the settled outputs, and what it
// writes is seen by the design after that edge. The design's logic is evaluated once a cycle.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace attnsim::model {

// Edge n rises at 10n ns, so a cycle that a diagnostic names can be found by its time.
constexpr uint64_t kCyclePs = 10000;

struct Wire {
    const char* name;
    // Little-endian, and padded to a multiple of 64 bits.
    void* value;
    unsigned bits;
};

void open();
void close();
const Wire* find(std::string_view name);
// One rising and one falling edge.
void clock();
// The same, recorded in the file that `open_waves` named.
void clock_with_waves(uint64_t cycle);
void open_waves(const char* path);
// Every register and memory of the design, as bytes.
std::string_view state();

}  // namespace attnsim::model
