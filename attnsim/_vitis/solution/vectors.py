"""The vectors that Vitis's C/RTL co-simulation leaves in `sim/tv`."""

import re
from pathlib import Path

from attnsim._core import KernelError

#: The words of one port, for each call of the test bench.
Transactions = list[list[int]]

_END_OF_BINARY = bytes.fromhex("5a5aa5a50f0ff0f0")
_MAX_BYTES = 512 << 20


def read_vectors(file: Path, bits: int) -> Transactions:
    """Text blocks of hex words, or since 2022 big-endian words after an 8-byte count."""
    if file.stat().st_size > _MAX_BYTES:
        raise KernelError("limit", f"a vector file may hold {_MAX_BYTES >> 20} MB", file=file.name)
    data = file.read_bytes()
    if data.lstrip().startswith(b"[[[runtime]]]"):
        blocks = re.findall(rb"\[\[transaction\]\]\s+\d+(.*?)\[\[/transaction\]\]", data, re.DOTALL)
        try:
            # xsim writes an x for a word that the design never wrote.
            return [
                [int(word[2:].lower().replace(b"x", b"0"), 16) for word in b.split()]
                for b in blocks
            ]
        except ValueError:
            raise _damaged(file) from None
    exact = (bits + 7) // 8
    for size in (exact, 1 << (exact - 1).bit_length()):
        if (transactions := _binary(data.removesuffix(_END_OF_BINARY), size)) is not None:
            return transactions
    raise _damaged(file)


def _binary(data: bytes, size: int) -> Transactions | None:
    transactions, position = [], 0
    while position < len(data):
        start = position + 8
        position = start + size * int.from_bytes(data[position:start], "big")
        if position > len(data):
            return None
        transactions.append(
            [int.from_bytes(data[i : i + size], "big") for i in range(start, position, size)]
        )
    return transactions


def _damaged(file: Path) -> KernelError:
    return KernelError(
        "vectors", "this vector file is cut short, or of an unknown kind", file=file.name
    )
