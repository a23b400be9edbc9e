// hw/axi's reader and writer in front of sim/harness/axi_memory.h, as the times of their words.
// Bursts do not appear: their addresses always run ahead of their beats.
#include <string.h>

#include "engine.h"

enum { FRACTION_BITS = 16, REQUEST_TO_ADDRESS = 2 };

static Request *request_at(const Axi *axi, Word position) {
    position += axi->first;
    return &axi->requests[position < axi->outstanding ? position : position - axi->outstanding];
}

static void drop_request(Axi *axi) {
    axi->first = request_at(axi, 1) - axi->requests;
    axi->count--;
}

// Counts one word of a request, and returns whether it was the last.
static bool step(Axi *axi, Request *request) {
    request->offset += request->word_bytes;
    if (request->buffer) changes++;
    else request->offset &= axi->bus_bytes - 1;
    if (below_zero(axi->guard, ++linear[axi->moved] - request->words)) return false;
    pin(axi->guard);
    linear[axi->moved] = 0;
    return true;
}

static bool ends_beat(const Axi *axi, const Request *request) { return !(request->offset & (axi->bus_bytes - 1)); }

static void count_beat(Axi *axi, Word time) {
    Word fraction = (time > axi->next_beat ? 0 : axi->next_beat_fraction) + axi->pace;
    axi->next_beat = time + (fraction >> FRACTION_BITS);
    axi->next_beat_fraction = fraction & ((1 << FRACTION_BITS) - 1);
}

// Works out when each word reaches the reader's queue of two, as soon as there is a place for it.
static void unpack(Axi *axi) {
    while (axi->holding < 2 && axi->count) {
        Request *request = request_at(axi, 0);
        Held *word = &axi->held[axi->holding++];
        Word time = most(most(now + 1, axi->next_step), most(request->time, axi->next_beat));
        if (request->buffer) memcpy(word->data, at(request->buffer, request->offset, request->word_bytes), request->word_bytes);
        word->time = axi->next_step = time + 1;
        word->is_last = step(axi, request);
        if (word->is_last || ends_beat(axi, request)) count_beat(axi, time);
        if (word->is_last) drop_request(axi);
    }
}

Word read_request_time(Axi *axi) {
    Word open = axi->count, freed = NEVER;
    for (int i = 0; i < axi->holding; i++) {
        if (axi->held[i].is_last && axi->held[i].time > now) open++, freed = least(freed, axi->held[i].time);
    }
    return open < axi->outstanding ? now : freed;
}

void read_request(Axi *axi, Request request) {
    if (request.words <= 0) return;
    request.time = now + REQUEST_TO_ADDRESS + axi->latency;
    *request_at(axi, axi->count++) = request;
    unpack(axi);
}

void read_data(Axi *axi) {
    axi->held[0] = axi->held[1];
    axi->holding--;
    unpack(axi);
}

// For the writer, `holding` counts words that wait for their request, and a place's `time` is when
// it is free. A finished request's `time` is when it is answered.
static void pack(Axi *axi) {
    while (axi->finished < axi->count) {
        Request *request = request_at(axi, axi->finished);
        Word time = most(now + 1, axi->next_step);
        if (request->words > 0 && !axi->holding) return;
        axi->next_step = time + 1;
        if (request->words > 0) {
            if (request->buffer) memcpy(at(request->buffer, request->offset, request->word_bytes), axi->held[0].data, request->word_bytes);
            axi->held[0] = axi->held[1];
            axi->held[1].time = time + 1;
            axi->holding--;
            bool is_last = step(axi, request);
            if (is_last || ends_beat(axi, request)) count_beat(axi, axi->next_step = most(time + 1, axi->next_beat));
            if (!is_last) continue;
            axi->last_answer = axi->next_step + axi->latency + 1;
        }
        request->time = most(time + 1, axi->last_answer);
        axi->finished++;
    }
}

void write_request(Axi *axi, Request request) {
    *request_at(axi, axi->count++) = request;
    pack(axi);
}

void write_data(Axi *axi, const void *word, Word bytes) {
    if (word) memcpy(axi->held[axi->holding].data, word, bytes), changes++;
    axi->holding++;
    pack(axi);
}

void write_response(Axi *axi) {
    drop_request(axi);
    axi->finished--;
}

// All of the past is alike.
static Word ahead(Word time) { return most(time - now, 0); }

Word *describe_channel(const Axi *axi, Word *out) {
    *out++ = axi->count, *out++ = axi->finished, *out++ = axi->holding;
    *out++ = ahead(axi->next_step), *out++ = ahead(axi->last_answer), *out++ = ahead(axi->next_beat);
    *out++ = axi->next_beat > now ? axi->next_beat_fraction : 0;
    for (int i = 0; i < 2; i++) *out++ = 2 * ahead(axi->held[i].time) + axi->held[i].is_last;
    for (Word i = 0; i < axi->count; i++) {
        const Request *request = request_at(axi, i);
        *out++ = ahead(request->time), *out++ = request->words;
        *out++ = request->offset << 8 | request->word_bytes;
    }
    return out;
}

void delay_channel(Axi *axi, Word cycles) {
    axi->next_step += cycles, axi->next_beat += cycles, axi->last_answer += cycles;
    for (int i = 0; i < 2; i++) axi->held[i].time += cycles;
    for (Word i = 0; i < axi->count; i++) request_at(axi, i)->time += cycles;
}
