"""Debug information: source locations, variables' names, and their C++ types."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from attnsim._compiler.frontend.llvm import Type, unescape
from attnsim._compiler.frontend.places import Location, Places

_FIELD = re.compile(r'\b(\w+): ("[^"]*"|[^,)]*)')
_LOCATION = re.compile(r"\(line: (\d+),[^!]*scope: (!\d+)(?:, inlinedAt: (!\d+))?")
#: clang names a lambda by its file's whole path, which no report should show.
_FOLDER_IN_NAME = re.compile(r'(?<=\w at )/[^":]*/(?=[^"/:]*:\d+:\d+\))')
_AP_TYPE = re.compile(r"ap_u?(int|fixed)(_base)?<")
#: By the second argument of `hls::directio`.
_DIRECT_IO = ("ap_hs", "ap_vld", "ap_ack", "ap_none")
_POINTER_TAGS = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")


class Member(NamedTuple):
    """A member of a struct, at an offset in bytes."""

    name: str
    offset: int
    type: CType


@dataclass(frozen=True)
class CType:
    """A type as hardware sees it. A union, or a struct with bit fields, is one opaque number."""

    kind: Literal["number", "array", "struct", "pointer", "stream"]
    size: int
    bits: int = 0
    signed: bool = False
    format: str | None = None
    element: CType | None = None
    #: An array's length, or a stream's declared depth.
    count: int = 0
    members: tuple[Member, ...] = ()
    #: An array that moves as one word, as in `hls::vector`.
    is_vector: bool = False
    is_const: bool = False
    is_reference: bool = False
    #: For a stream that is a direct I/O, its handshake, such as `ap_vld`.
    protocol: str = ""
    #: For an `hls::axis` packet, the members that have pins.
    signals: tuple[str, ...] = ()

    @property
    def inner(self) -> CType:
        assert self.element is not None
        return self.element

    def unwrap_arrays(self) -> tuple[tuple[int, ...], CType]:
        """The extents of a plain array, and the word that it holds."""
        if self.kind != "array" or self.is_vector:
            return (), self
        shape, word = self.inner.unwrap_arrays()
        return (self.count, *shape), word

    @cached_property
    def used_bits(self) -> int:
        if self.kind == "array":
            return self.count * self.inner.used_bits
        return sum(m.type.used_bits for m in self.members) if self.kind == "struct" else self.bits

    @property
    def holds_blocks(self) -> bool:
        """It is an `hls::stream_of_blocks`, or has one inside it."""
        members = self.unwrap_arrays()[1].members
        return any(member.name == "__tokens" or member.type.holds_blocks for member in members)

    def leaves(self) -> Iterator[CType]:
        if self.kind == "array":
            yield from self.inner.leaves()
        elif self.kind == "struct":
            for member in self.members:
                yield from member.type.leaves()
        else:
            yield self


def opaque(size: int) -> CType:
    """A number of `size` bytes, whose format is unknown."""
    return CType("number", size, 8 * size)


def array_of(element: CType, count: int) -> CType:
    """An array. A `count` of 0 says that its length is unknown."""
    return CType("array", element.size * count, element=element, count=count)


def from_llvm(type_: Type) -> CType:
    """The layout of a temporary, which has no debug information."""
    if type_.kind in ("array", "vector"):
        return array_of(from_llvm(type_.members[0]), type_.count)
    if type_.kind == "struct":
        members = [Member(f"f{at}", at, from_llvm(part)) for at, part in type_.parts() if part.size]
        return CType("struct", type_.size, members=tuple(members))
    return CType("pointer", 8, 64) if type_.kind == "ptr" else opaque(type_.size)


class DebugInfo:
    """The metadata of one printed module, parsed as it is asked for."""

    def __init__(self, text: str, places: Places) -> None:
        self._texts: dict[str, str] = dict(re.findall(r"\n(!\d+) = (.*)", text))
        self._places = places
        self._fields: dict[str, dict[str, str]] = {}
        self._locations: dict[str, Location | None] = {}
        self._types: dict[str, CType] = {}
        self._is_users: dict[str | None, bool] = {}

    def fields(self, node: str | None) -> dict[str, str]:
        if node is None or node not in self._texts:
            return {}
        if node not in self._fields:
            text = self._texts[node]
            found = _FIELD.findall(_FOLDER_IN_NAME.sub("", text) if " at /" in text else text)
            self._fields[node] = {key: value.strip('"') for key, value in found}
        return self._fields[node]

    def items(self, node: str | None) -> list[str]:
        listed = self._texts.get(node or "", "").partition("!{")[2].rstrip("}")
        return listed.split(", ") if listed else []

    def file(self, node: str | None) -> str:
        entry = self.fields(self.fields(node).get("file"))
        return _path(entry.get("directory", ""), entry.get("filename", ""))

    def is_users(self, node: str | None) -> bool:
        if node not in self._is_users:
            self._is_users[node] = self._places.is_users(self.file(node))
        return self._is_users[node]

    def declared_at(self, node: str) -> Location:
        return Location(self._places.show(self.file(node)), int(self.fields(node).get("line", 0)))

    def location(self, node: str | None) -> Location | None:
        """The user's own line: library code is placed where it was called."""
        if node is None:
            return None
        if node not in self._locations:
            found = _LOCATION.search(self._texts.get(node, ""))
            line, scope, inlined_at = found.groups() if found else ("0", None, None)
            if line != "0" and self.is_users(scope):
                self._locations[node] = Location(self._places.show(self.file(scope)), int(line))
            else:
                self._locations[node] = self.location(inlined_at)
        return self._locations[node]

    def scopes_of(self, node: str | None) -> list[str]:
        """The blocks around a location, innermost first, and last its function, before inlining."""
        scopes = []
        while node is not None and "DISubprogram(" not in self._texts.get(node, ""):
            node = self.fields(node).get("scope")
            scopes += [node] if node else []
        return scopes

    def local_variables(self, subprogram: str) -> list[str]:
        return self.items(self.fields(subprogram).get("retainedNodes"))

    def is_pointer_typedef(self, node: str) -> bool:
        return self.fields(node).get("tag") != _POINTER_TAGS[0]

    def type(self, node: str | None) -> CType:
        if node is None or node == "null":
            return opaque(1)
        if node not in self._types:
            self._types[node] = opaque(1)  # Stands in while a struct points to itself.
            self._types[node] = self._read_type(self.fields(node))
        return self._types[node]

    def _read_type(self, fields: dict[str, str]) -> CType:
        tag, size = fields.get("tag"), -(-int(fields.get("size", 0)) // 8)
        if "encoding" in fields:
            return _basic_type(fields, size)
        if tag in _POINTER_TAGS:
            target = self.type(fields.get("baseType"))
            return CType("pointer", 8, 64, element=target, is_reference=tag != _POINTER_TAGS[0])
        if tag == "DW_TAG_array_type":
            made = self.type(fields["baseType"])
            for extent in reversed(self.items(fields["elements"])):
                count = self.fields(extent).get("count", "0")
                made = array_of(made, int(count) if count.isdigit() else 0)
            return replace(made, is_vector="DIFlagVector" in fields.get("flags", ""))
        if tag in ("DW_TAG_structure_type", "DW_TAG_class_type"):
            return self._class_type(fields, size)
        if tag == "DW_TAG_union_type" or "baseType" not in fields:
            return opaque(max(size, 1))
        base = self.type(fields["baseType"])
        return replace(base, is_const=True) if tag == "DW_TAG_const_type" else base

    def _class_type(self, fields: dict[str, str], size: int) -> CType:
        name = fields.get("name", "")
        parameters = [self.fields(node) for node in self.items(fields.get("templateParams"))]
        values = [p["value"].split()[-1] for p in parameters if "value" in p]
        if _AP_TYPE.match(name) and values:
            return _ap_type(name, values, size)
        in_hls = self.fields(fields.get("scope")).get("name") == "hls"
        if in_hls and name.startswith("stream<") and parameters:
            word = self.type(parameters[0]["type"])
            return CType("stream", size, element=word, count=int(values[0]) if values else 0)
        if in_hls and name.startswith("directio<"):
            word, protocol = self.type(parameters[0]["type"]), _DIRECT_IO[int(values[0])]
            return CType("stream", size, element=word, protocol=protocol)
        if in_hls and name.startswith("burst_maxi<"):
            return CType("pointer", 8, 64, element=self.type(parameters[0]["type"]))
        members = []
        for part in map(self.fields, self.items(fields.get("elements"))):
            flags = part.get("flags", "")
            if "DIFlagBitField" in flags:
                return opaque(size)
            if part.get("tag") in ("DW_TAG_member", "DW_TAG_inheritance"):
                offset, type_ = int(part.get("offset", 0)) // 8, self.type(part["baseType"])
                is_empty = type_.kind == "struct" and not type_.members
                if "DIFlagStaticMember" not in flags and not is_empty:
                    members.append(Member(part.get("name", "base"), offset, type_))
        if in_hls and name.startswith("vector<") and members[0].type.size == size:
            return replace(members[0].type, is_vector=True)
        signals = _axis_signals(values) if in_hls and name.startswith("axis<") else ()
        return CType("struct", size, members=tuple(members), signals=signals)


def _axis_signals(values: list[str]) -> tuple[str, ...]:
    """From the template's three widths and its mask of AXIS_ENABLE bits."""
    user, id_, dest, mask = map(int, values[-5:-1])
    has = {"data": 1, "keep": mask & 0x08, "strb": mask & 0x20, "last": mask & 0x10}
    return tuple(name for name, on in (has | {"user": user, "id": id_, "dest": dest}).items() if on)


@lru_cache(maxsize=1024)
def _path(folder: str, name: str) -> str:
    return unescape(str(Path(folder, name))).decode(errors="surrogateescape")


def _basic_type(fields: dict[str, str], size: int) -> CType:
    encoding = fields["encoding"].removeprefix("DW_ATE_")
    if encoding == "float":
        return CType("number", size, 8 * size, format=f"float{8 * size}")
    if encoding == "boolean":
        return CType("number", size, 1, format="uint8")
    signed = encoding.startswith("signed")
    exact = re.search(r"_BitInt\((\d+)\)", fields.get("name", ""))
    bits = int(exact[1]) if exact else 8 * size
    return CType("number", size, bits, signed, f"{'' if signed else 'u'}int{bits}")


def _ap_type(name: str, values: list[str], size: int) -> CType:
    bits, is_fixed = int(values[0]), "fixed" in name.partition("<")[0]
    signed = values[1 + is_fixed] in ("1", "true") if "_base<" in name else name[3] != "u"
    kind = f"ap_{'' if signed else 'u'}{'fixed' if is_fixed else 'int'}"
    return CType("number", size, bits, signed, f"{kind}<{','.join(values[: 1 + is_fixed])}>")
