// Control read from everywhere else: a packet's `last`, a FIFO's fill, a banked port, a static, and
// memory that the kernel wrote itself. One process holds a dataflow region of its own.
#include <ap_axi_sdata.h>
#include <hls_stream.h>

using Packet = ap_axiu<32, 0, 0, 0>;

static void unpack(hls::stream<Packet>& in, hls::stream<long long>& words) {
    for (bool last = false; !last;) {
        Packet packet = in.read();
        last = packet.last;
        words.write(last ? -1 : (long long)packet.data << 33);
    }
}

static void count(hls::stream<long long>& words, hls::stream<int>& counts) {
    for (long long word = words.read(); word >= 0; word = words.read()) {
        for (int pause = 0; pause < int(words.size()) + (word >> 33) % 3; pause++) {
#pragma HLS pipeline II=2
            if (!counts.full()) counts.write(pause);
        }
    }
    counts.write(-1);
}

static void keep(hls::stream<int>& counts, const short lengths[4][6], int* out) {
    static int turn = 5;
    for (int value = counts.read(); value >= 0; value = counts.read()) {
        turn = (turn + value + 1) % 24;
        out[turn] = lengths[turn / 6][turn % 6];
        for (int j = 0; j < out[(turn + 23) % 24] % 7; j++) out[24 + j] = j;
    }
}

static void consume(hls::stream<long long>& words, const short lengths[4][6], int* out) {
#pragma HLS dataflow
    hls::stream<int> counts;
    count(words, counts);
    keep(counts, lengths, out);
}

void top(hls::stream<Packet>& in, const short lengths[4][6], int* out) {
#pragma HLS interface mode=axis port=in
#pragma HLS interface mode=ap_memory port=lengths
#pragma HLS array_partition variable=lengths type=cyclic factor=4 dim=2
#pragma HLS array_partition variable=lengths type=block factor=2 dim=1
#pragma HLS dataflow
    hls::stream<long long> words;
#pragma HLS stream variable=words depth=6
    unpack(in, words);
    consume(words, lengths, out);
}
