"""The `rtl` section of a binding file: what a design's pins cannot say about themselves."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from attnsim._simulate.rtl.metadata import PartitionKind
from attnsim._workloads import Binding, Document, Schema


def _integer(value: Any) -> Any:
    return int(value, 0) if re.fullmatch(r"0[xX][0-9a-fA-F]+|0[bB][01]+", str(value)) else value


def _word_aligned(offset: int) -> int:
    if offset % 4:
        raise ValueError("must be a multiple of 4")
    return offset


def _register(value: Any) -> Any:
    return value if isinstance(value, dict) else {"offset": value}


_Number = Annotated[int, BeforeValidator(_integer)]


class RegisterEntry(Schema):
    """Where an argument lies in the s_axilite map."""

    offset: Annotated[_Number, Field(ge=0, lt=2**31), AfterValidator(_word_aligned)]
    #: By default 64 for a buffer's address, and 32 for a value.
    bits: Annotated[int, Field(ge=1, le=4096)] | None = None
    bundle: str | None = None


class ArrayEntry(Schema):
    """How an array is partitioned into banks."""

    shape: tuple[Annotated[int, Field(ge=1, le=2**30)], ...] = ()
    #: By dimension, counted from 1 as in the pragma. The banks' names give the factors.
    partition: dict[Annotated[int, Field(ge=1, le=8)], PartitionKind] = Field(default_factory=dict)


class RtlSettings(Schema):
    """The `rtl` section of a binding file."""

    parameters: dict[str, str] = Field(default_factory=dict)
    clock: str | None = None
    reset: str | None = None
    reset_active: Literal["low", "high"] | None = None
    #: The design's own pin for each of Vitis's names. A `*` on both sides maps a family.
    pins: dict[str, str] = Field(default_factory=dict)
    tie: dict[str, _Number] = Field(default_factory=dict)
    registers: dict[str, Annotated[RegisterEntry, BeforeValidator(_register)]] = Field(
        default_factory=dict
    )
    #: The m_axi bundle of an argument. By default every bundle can reach it.
    bundles: dict[str, str] = Field(default_factory=dict)
    arrays: dict[str, ArrayEntry] = Field(default_factory=dict)


def rtl_settings(binding: Binding) -> tuple[RtlSettings, Document]:
    """A binding's `rtl` section, checked, and the document for placing errors in it."""
    document = binding.document
    if not document.data.get("rtl"):
        return RtlSettings(), Document({}, document.file)
    section = document.section("rtl")
    return section.parse(RtlSettings), section
