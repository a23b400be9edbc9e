"""Where numbers sit in the words of an argument."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from attnsim._spec.codec import Array
from attnsim._spec.formats import Format


@dataclass(frozen=True)
class Packing:
    """Each word holds `lanes` numbers, `stride_bits` apart, from `start_byte` up."""

    format: Format
    word_bytes: int
    lanes: int = 1
    stride_bits: int = 0
    start_byte: int = 0

    @property
    def dense(self) -> bool:
        """Whether the words are simply an array of the numbers."""
        size = self.format.storage_bytes
        return self.stride_bits == 8 * size and self.lanes * size == self.word_bytes

    def words(self, numbers: int) -> int:
        return -(-numbers // self.lanes)

    def pack(self, codes: Array) -> Array:
        """The bytes of whole words, with zeros in whatever no number fills."""
        codes = np.ascontiguousarray(codes).reshape(-1)
        if spare := -codes.size % self.lanes:
            codes = np.concatenate([codes, np.zeros(spare, codes.dtype)])
        if self.dense:
            return codes.view(np.uint8)
        bits = np.unpackbits(codes.view(np.uint8).reshape(codes.size, -1), 1, bitorder="little")
        lanes = np.zeros((codes.size, self.stride_bits), np.uint8)
        lanes[:, : bits.shape[1]] = bits[:, : self.stride_bits]
        data = np.packbits(lanes.reshape(-1, self.lanes * self.stride_bits), 1, bitorder="little")
        words = np.zeros((len(data), self.word_bytes), np.uint8)
        words[:, self.start_byte : self.start_byte + data.shape[1]] = data
        return words.reshape(-1)

    def unpack(self, raw: Array, count: int) -> Array:
        """The first `count` codes in the bytes of whole words."""
        size = self.format.storage_bytes
        if self.dense:
            return raw[: count * size].view(f"<u{size}")
        data = raw.reshape(-1, self.word_bytes)[:, self.start_byte :]
        bits = np.unpackbits(data, 1, self.lanes * self.stride_bits, bitorder="little")
        lanes = np.zeros((count, 8 * size), np.uint8)
        lanes[:, : self.format.bits] = bits.reshape(-1, self.stride_bits)[
            :count, : self.format.bits
        ]
        return np.packbits(lanes, 1, bitorder="little").view(f"<u{size}").reshape(-1)
