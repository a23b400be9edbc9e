// The C interface of a design's library. The bench sets up through it, and the shell steps it.
// A function that returns a `State` has left its reason for `attnsim_fault` when that is `kFailed`.
#include "harness.h"

#include "verilated.h"

using namespace attnsim;

namespace {

Harness* harness;
Fault fault;

template <typename Action>
State guarded(Action action) {
    try {
        return action();
    } catch (const Fault& caught) {
        fault = caught;
        return kFailed;
    }
}

std::string at_cycle() { return " at cycle " + std::to_string(harness ? harness->now() : 0); }

}  // namespace

// Verilator's runtime is built with these hooks left to us. None lets the design end the process.
void vl_finish(const char* file, int line, const char*) {
    throw Fault{"finish", "the design calls $finish" + at_cycle() + ", before it is done", file, line};
}

void vl_stop(const char* file, int line, const char*) {
    throw Fault{"assertion", "the design stops itself" + at_cycle()
                + ", by $stop, $error, $fatal or a failed assertion", file, line};
}

void vl_fatal(const char* file, int line, const char*, const char* message) {
    throw Fault{"simulation", "the design cannot go on" + at_cycle() + ": " + message, file ? file : "", line};
}

void vl_warn(const char* file, int, const char*, const char* message) {
    // Verilator would go on, with a ROM full of zeros.
    if (strstr(message, "file not found")) {
        throw Fault{"missing_file", std::string{"the design reads `"} + file + "`, which is missing"};
    }
}

#pragma GCC visibility push(default)
extern "C" {

State attnsim_open(const char* text) {
    return guarded([&] {
        const Settings settings{text};
        model::open();
        if (settings.number("waves_cycles")) model::open_waves(settings.text("waves").c_str());
        harness = new Harness{settings};
        return kRunning;
    });
}

void attnsim_close() {
    model::close();
    fflush(stdout);
}

void attnsim_attach(const char* kind, const char* text) { harness->attach(kind, Settings{text}); }

// `writable` holds the start and the stop of each range.
void attnsim_load(const char* name, uint8_t* data, uint64_t size, const uint64_t* writable, uint64_t ranges) {
    Buffer& buffer = harness->session.buffer(name);
    buffer.data = data;
    buffer.size = size;
    buffer.writable.clear();
    for (uint64_t i = 0; i < ranges; ++i) buffer.writable.push_back({writable[2 * i], writable[2 * i + 1]});
}

State attnsim_reset() {
    return guarded([] { return harness->reset(), kRunning; });
}

State attnsim_write_register(const char* bundle, uint32_t offset, uint32_t value) {
    return guarded([&] { return harness->write_register(bundle, offset, value), kRunning; });
}

State attnsim_read_register(const char* bundle, uint32_t offset, uint32_t* value) {
    return guarded([&] { return *value = harness->read_register(bundle, offset), kRunning; });
}

State attnsim_start() {
    return guarded([] { return harness->start(), kRunning; });
}

State attnsim_advance(unsigned cycles) {
    return guarded([&] { return harness->advance(cycles); });
}

uint64_t attnsim_now() { return harness ? harness->now() : 0; }
uint64_t attnsim_started_at() { return harness->started_at(); }
uint64_t attnsim_cycles() { return harness->cycles(); }

void attnsim_fault(const char** code, const char** message, const char** file, int* line) {
    *code = fault.code.c_str();
    *message = fault.message.c_str();
    *file = fault.file.c_str();
    *line = fault.line;
}
}
#pragma GCC visibility pop
