// Verilator's runtime, compiled once. Its hooks are weak: the harness replaces them, and a design
// that stands directly under cocotb keeps them.
[[gnu::weak]] void vl_finish(const char*, int, const char*);
[[gnu::weak]] void vl_stop(const char*, int, const char*);
[[gnu::weak]] void vl_fatal(const char*, int, const char*, const char*);
[[gnu::weak]] void vl_warn(const char*, int, const char*, const char*);

#include "verilated.cpp"
#include "verilated_dpi.cpp"
#include "verilated_threads.cpp"
