// Processes at different rates, with a ping-pong buffer, a stream that is polled, and axis ports.
#include <hls_stream.h>

static void receive(hls::stream<int>& in, int tile[N]) {
    for (int i = 0; i < N; i++) tile[i] = in.read();
}

static void spread(const int tile[N], hls::stream<int> lanes[2]) {
    for (int i = 0; i < 3 * N; i++) {
#pragma HLS pipeline
        lanes[i % 2].write(tile[i / 3]);
    }
}

static void gather(hls::stream<int> lanes[2], hls::stream<int>& sums) {
    int sum = 0, held = 0;
    for (int i = 0; i < 3 * N / 2; i++) {
#pragma HLS pipeline II=3
        sum += lanes[0].read() * lanes[1].read();
        if (++held == 3) sums.write(sum), held = 0;
    }
}

static void send(hls::stream<int>& sums, hls::stream<int>& out) {
    for (int sent = 0; sent < N / 2;) {
        int sum;
        if (sums.read_nb(sum)) out.write(sum), sent++;
    }
}

void top(hls::stream<int>& in, hls::stream<int>& out) {
    for (int round = 0; round < ROUNDS; round++) {
#pragma HLS dataflow
        int tile[N];
        hls::stream<int> lanes[2], sums;
#pragma HLS stream variable=lanes depth=5
        receive(in, tile);
        spread(tile, lanes);
        gather(lanes, sums);
        send(sums, out);
    }
}
