"""Streams are unbounded queues, and dataflow processes wait for each other where they must."""

import numpy as np
import pytest
from simulate.csim.native import refusal, run

BALANCE = "\n  Give the loops that write and read it the same trip count."
ARRAYS = {"in": np.arange(8, dtype=np.int32), "out": np.zeros(8, np.int32)}
CHAIN = """
    #include <hls_stream.h>
    void produce(const int *in, hls::stream<int> &s) {{
      for (int i = 0; i < {written}; i++) s.write(in[i % 8]); }}
    void consume(hls::stream<int> &s, int *out) {{
      for (int i = 0; i < 8; i++) out[i] = s.read(); }}
    void top(const int *in, int *out) {{
    #pragma HLS dataflow
      hls::stream<int> lanes[2][3];
      produce(in, lanes[1][2]);
      consume(lanes[1][2], out);
    }}"""
RELAY = """
    #include <hls_stream.h>
    void top(hls::stream<int> &in, hls::stream<int> &out) {{
      for (int i = 0; i < {read}; i++) in.read();
      for (int i = 0; i < {written}; i++) out.write(i);
    }}"""


def test_a_stream_read_more_often_than_written_fails(tmp_path):
    assert refusal(tmp_path, CHAIN.format(written=7)) == (
        "[deadlock] k.cpp:5: stream `lanes[1][2]` is read when it is empty, and nothing will "
        "fill it" + BALANCE
    )


def test_leftover_data_fails(tmp_path):
    assert refusal(tmp_path, CHAIN.format(written=10)) == (
        "[stream] k.cpp:3: the kernel returns with 2 words left in stream `lanes[1][2]`" + BALANCE
    )


@pytest.mark.parametrize(
    ("read", "written", "message"),
    [
        (
            9,
            8,
            "[deadlock] k.cpp:3: stream `in` is read when it is empty: the caller sends no more",
        ),
        (7, 8, "[stream] k.cpp:2: the kernel returns with 1 word of stream `in` unread"),
        (8, 7, "[stream] k.cpp:4: stream `out` gets 7 words, but the caller expects 8"),
        (8, 9, "[stream] k.cpp:4: stream `out` gets more than the 8 words that the caller expects"),
    ],
)
def test_top_level_streams_carry_exactly_their_tensors(tmp_path, read, written, message):
    assert refusal(tmp_path, RELAY.format(read=read, written=written)) == message


def test_a_stream_knows_its_size_and_is_never_full(tmp_path):
    source = """
        #include <hls_stream.h>
        void top(hls::stream<int> &in, hls::stream<int> &out) {
          int word;
          while (in.read_nb(word)) out.write_nb(10 * word + in.size());
        }"""
    assert run(tmp_path, source, **ARRAYS).tolist() == [7, 16, 25, 34, 43, 52, 61, 70]


@pytest.mark.parametrize("receive", ["back.read(sum);", "while (!back.read_nb(sum)) {}"])
def test_processes_may_feed_back(tmp_path, receive):
    """`store` takes an array from `ask`, which in turn waits for `answer`, called after both."""
    source = f"""
        #include <hls_stream.h>
        typedef hls::stream<int> Stream;
        void ask(const int *in, Stream &forth, Stream &back, int sums[8]) {{
          for (int i = 0, sum = 0; i < 8; i++) {{ forth << sum + in[i]; {receive} sums[i] = sum; }}
        }}
        void store(const int sums[8], int *out) {{ for (int i = 0; i < 8; i++) out[i] = sums[i]; }}
        void answer(Stream &forth, float gain, Stream &back) {{
          for (int i = 0; i < 8; i++) back << gain * forth.read();
        }}
        void top(const int *in, int *out) {{
        #pragma HLS dataflow
          Stream forth, back;
          int sums[8];
          ask(in, forth, back, sums);
          store(sums, out);
          answer(forth, 2, back);
        }}"""
    assert run(tmp_path, source, **ARRAYS).tolist() == [0, 2, 8, 22, 52, 114, 240, 494]
