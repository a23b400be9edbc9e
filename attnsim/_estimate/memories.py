"""What csynth counts for arrays, FIFOs and the adapters of ports."""

from __future__ import annotations

from collections.abc import Mapping

from attnsim._compiler.ir.storage import Bundle, Memory
from attnsim._compiler.lower.interface import Interface
from attnsim._core.figures import Resources

#: An 18 Kb block's width at each depth.
_BLOCK_SHAPES = {512: 36, 1024: 18, 2048: 9, 4096: 4, 8192: 2}
_BLOCK_DATA_BITS = 16_384
_URAM_WORDS, _URAM_BITS = 4096, 72
_MOST_LUTRAM_WORDS = 128
_MOST_SHIFTED_WORDS = 32
_WORDS_PER_LUT = 64


def blocks_for(words: int, bits: int) -> int:
    for depth, width in _BLOCK_SHAPES.items():
        if words <= depth:
            return -(-bits // width)
    return max(1, round(words * bits / _BLOCK_DATA_BITS))


def ram_cost(memory: Memory, read_ports: int, rules: Mapping[str, int]) -> Resources:
    """Of all its banks. Past two read ports, each one more takes another copy."""
    lanes = 1
    for partition in memory.partitions.values():
        lanes *= partition.factor if partition.reshaped else 1
    words, bits = memory.bank_words * memory.copies, memory.bits * lanes
    copies = -(-read_ports // 2) if memory.is_constant else max(1, read_ports - 1)
    count = memory.banks // lanes * copies
    impl = memory.storage_impl if memory.storage_impl in ("bram", "uram", "lutram") else None
    if impl is None and memory.bank_words <= _MOST_LUTRAM_WORDS:
        impl = "lutram" if memory.bank_words * bits <= rules["most_lutram_bits"] else None
    elif impl is None and 0 < rules["uram_from_words"] <= words <= _URAM_WORDS and bits >= 32:
        impl = "uram"
    if impl == "lutram":
        return Resources(lut=count * (bits * -(-words // _WORDS_PER_LUT) + 1), ff=count * bits)
    if impl == "uram":
        return Resources(uram=count * -(-words // _URAM_WORDS) * -(-bits // _URAM_BITS))
    return Resources(bram_18k=count * blocks_for(words, bits))


def fifo_cost(fifo: Memory, default_depth: int) -> tuple[Resources, int]:
    """With the blocks that it really needs: csynth counts by its width alone."""
    depth, bits, count = fifo.depth or default_depth, fifo.payload_bits or fifo.bits, fifo.banks
    if fifo.storage_impl == "uram":
        deep = -(-depth // _URAM_WORDS) * -(-bits // _URAM_BITS)
        return Resources(lut=100 * count, ff=163 * count, uram=deep * count), 0
    in_blocks = depth > _MOST_LUTRAM_WORDS and fifo.storage_impl not in ("srl", "lutram")
    if in_blocks or fifo.storage_impl == "bram":
        counted = Resources(0, count * blocks_for(1, bits), (68 + bits) * count, 163 * count)
        return counted, count * blocks_for(depth, bits)
    lut = 36 + max(32, bits) * -(-depth // (2 * _MOST_SHIFTED_WORDS))
    return Resources(lut=lut * count, ff=(35 + 2 * max(32, bits)) * count), 0


def adapter_cost(bundle: Bundle) -> Resources:
    """Its read buffer holds 16 bursts, and its write buffer one or two."""
    bits = bundle.data_bits
    blocks = blocks_for(16 * bundle.max_read_burst, bits + 2) + blocks_for(1, bits)
    return Resources(bram_18k=blocks, lut=590 + 33 * bits // 8, ff=510 + 47 * bits // 8)


def control_cost(interface: Interface) -> Resources:
    """The s_axilite registers."""
    bits = sum(
        64 if port.mode == "m_axi" else 8 * port.variable.word_size
        for port in interface.ports
        if port.in_register
    )
    if not bits and not interface.controlled_by_register:
        return Resources()
    return Resources(lut=40 + 2 * bits, ff=36 + bits * 35 // 32)
