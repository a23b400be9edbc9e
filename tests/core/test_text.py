import subprocess
import sys

import pytest

from attnsim import decode_text

FRAMES = [
    "{}",
    "a: {}\n",
    "set_top k ;# 5 {}s\n",
    "# coding: utf-16\n{}\n",
    "1,2.5\n" * 50_000 + "{}",
]
WESTERN = [
    "",
    "x",
    "é",
    "µ",
    "°",
    "“x”",
    "\u2019",
    "€",
    "\xa0",
    "~{ab~}",
    "+AGE-",
    "\x1b[31m",
    "é\x1a",
]
EASTERN = ["注意力", "Привет", "😀"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_comes_back_as_it_was_saved(encoding):
    for frame in FRAMES:
        for word in WESTERN + EASTERN * (encoding != "cp1252"):
            text = frame.replace("{}", word)
            assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_table_in_utf_16_needs_no_byte_order_mark(encoding):
    for word in WESTERN + EASTERN:
        text = f"benchmark,status,run\nq,correct,{word}\n"
        assert decode_text(text.encode(encoding)) == text


def test_a_stray_byte_costs_only_itself():
    assert decode_text(b"a: \x93x\x94 \x81\n") == "a: “x” \ufffd\n"
    assert decode_text("a: é".encode("utf-16") + b"\n") == "a: é\ufffd"


def test_shipped_files_are_read_without_loading_the_detector():
    program = "import sys, attnsim; attnsim.catalogue(); sys.exit('chardet' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
