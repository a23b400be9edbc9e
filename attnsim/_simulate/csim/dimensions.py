"""Check each subscript against its own dimension, as well as the access against its object.

In hardware a row may be a RAM of its own, or an index may be cut to the row's bits, so `a[0][j]`
must stay in row 0. A plain pointer has no rows, and may walk the whole object.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from attnsim._compiler import DEFINITION, EXTENT, Instruction, Module, Operand
from attnsim._simulate.csim.flow import Flow, Line
from attnsim._simulate.csim.origins import Origin, Origins
from attnsim._simulate.csim.ranges import Range
from attnsim._simulate.csim.tables import Dimension, Site, Tables
from attnsim._simulate.csim.text import CALL, NAME, operands_of

#: `(pointer, extent, element bytes)` gives the pointer back. An extent above 0 is one that what
#: is reached through the result must keep to.
ARRAY = "@attnsim.array"

_DECLARED_EXTENT = re.compile(rf"store i64 (\d+), ptr %{EXTENT}(\w+)")
_DECAY = re.compile(r"  (%arraydecay\d*) = getelementptr [a-z ]*(\[.*)")
_GLOBAL_SUBSCRIPT = re.compile(
    rf"(  %{NAME} = getelementptr [a-z ]*\[(?![^,]* ptr\]).*?\], ptr )"
    rf"(@{NAME}|getelementptr .*\))(, i64 0, i64 %.*)"
)
_POINTER_OPERAND = re.compile(rf"(?<= )(?:[%@]{NAME}|getelementptr .*)$")


def declared_extents(text: str) -> dict[str, dict[int, int]]:
    """For each function, the first extents that it declares, by the operand's position."""
    found: dict[str, dict[int, int]] = {}
    for header, function, body in DEFINITION.findall(text):
        for extent, name in _DECLARED_EXTENT.findall(body):
            names = re.findall(r" %([\w.]+)[,)]", header)
            if name in names:
                found.setdefault(function, {})[names.index(name)] = int(extent)
    return found


def keep_arrays(
    lines: list[str], module: Module, extents: Mapping[str, Mapping[int, int]]
) -> Iterator[str]:
    """Mark, before inlining, what inlining would lose of a function's arrays."""
    decayed = {found[1]: found[2] for line in lines if (found := _DECAY.match(line))}

    def element_bytes(pointer: str, extent: int) -> int | None:
        """None unless the array that is passed has that extent. A parameter's is then nominal."""
        type_ = None
        if variable := module.variable(pointer):
            type_ = variable.type
        elif found := re.match(r"[a-z ]*\(?(\[.*)", decayed.get(pointer, pointer)):
            type_ = module.parse_type(found[1])
        # A constant address does not say which of the arrays that start there is meant.
        while type_ and type_.kind == "array" and type_.count != extent and pointer[0] != "%":
            type_ = type_.members[0]
        if type_ and type_.kind == "array" and type_.count == extent:
            return type_.members[0].size if type_.members[0].kind != "ptr" else None
        return None

    for number, line in enumerate(lines):
        marked = f"%attnsim.array.{number}"
        if found := _GLOBAL_SUBSCRIPT.match(line):  # it could fold into a plain offset
            yield f"  {marked} = call ptr {ARRAY}(ptr {found[2]}, i64 0, i64 0)"
            line = f"{found[1]}{marked}{found[3]}"
        elif " call " in line and (call := CALL.match(line)) and call["callee"] in extents:
            operands = operands_of(call)
            before = ", ".join(operands)
            for position, extent in extents[call["callee"]].items():
                pointer = _POINTER_OPERAND.search(operands[position])
                if pointer and (size := element_bytes(pointer[0], extent)):
                    name, given = f"{marked}.{position}", f"{pointer[0]}, i64 {extent}, i64 {size}"
                    yield f"  {name} = call ptr {ARRAY}(ptr {given})"
                    operands[position] = operands[position][: pointer.start()] + name
            line = line.replace(before, ", ".join(operands), 1)
        yield line


def expose_copies(flow: Flow) -> None:
    """Make a cast of whatever only hands a pointer on: a mark, or a pair such as `x.range()`."""
    makers = {line.instruction.name: line.instruction for line in flow.lines()}
    for line in flow.lines():
        made = line.instruction
        if made.opcode == "call" and made.words[0] == ARRAY and (call := CALL.match(line.text)):
            made.opcode = "bitcast"
            line.text = f"{made.name} = bitcast {operands_of(call)[0]} to ptr"
        elif made.opcode == "extractvalue":
            pair, *place = (operand.value for operand in made.operands)
            while isinstance(pair, str) and pair in makers and makers[pair].opcode == "insertvalue":
                rest, member, *filled = makers[pair].operands
                if [index.value for index in filled] == place and member.type.kind == "ptr":
                    made.opcode, made.type, made.operands = "bitcast", member.type, [member]
                    break
                pair = rest.value


@dataclass(frozen=True)
class _Access:
    site: Site
    size: object
    #: Where its checks go, and the condition under which they count.
    code: list[str]
    when: object = 1


@dataclass
class Dimensions:
    """Adds to a function the checks of its subscripts."""

    flow: Flow
    origins: Origins
    tables: Tables

    def check(self, line: Line, site: Site, pointer: Operand, size: object) -> None:
        """Check the subscripts that lead to an access of `size` bytes."""
        choice, label = self._follow(pointer, _Access(site, size, line.before)), line.label
        if choice is None or not isinstance(size, int):
            return
        # `(c ? a[i] : b[j])` is a choice between two addresses.
        if choice.opcode == "select":
            condition, yes, no = choice.operands
            otherwise = self.origins.emit(line.before, f"xor i1 {condition.value!s}, 1")
            self._follow(yes, _Access(site, size, line.before, condition.value))
            self._follow(no, _Access(site, size, line.before, otherwise))
        elif choice.opcode == "phi" and self.origins.maker(choice.name)[1] == label:
            for operand, source in zip(choice.operands, choice.labels, strict=True):
                if self.flow.successors(source) == (label,):
                    jump = self.flow.blocks[source][-1]
                    self._follow(operand, _Access(site, size, jump.before))

    def _follow(self, pointer: Operand, access: _Access) -> Instruction | None:
        """Returns what made the first address, unless pointer arithmetic has moved it since."""
        target, moved, is_plain = self.origins.of(pointer), Range(0, 0), True
        made, label = self.origins.maker(pointer.value)
        checks: list[list[str]] = []
        while target and made and made.opcode in ("getelementptr", "bitcast"):
            base, *numbers = made.operands
            first, *rest = [number.value for number in numbers] or [0]
            array, code = self.origins.of(base), list[str]()
            assert array is not None
            if made.opcode == "bitcast":
                if isinstance(first, int) and first and isinstance(rest[0], int):
                    span = first * rest[0]
                    if not Range(0, span - 1).holds(moved):
                        into = self._distance(code, array, target)
                        dimension = Dimension(first, rest[0], counts_bytes=True)
                        self._emit(code, access, array, dimension, into, span)
            elif first == 0 and len(rest) == 1 and made.element.kind == "array":
                dimension = Dimension(made.element.count, made.element.members[0].size)
                if self._may_stray(numbers[1], label, array, dimension):
                    # An address such as `&a[i][N]` is good for whatever comes back into the row.
                    lands = -1 if is_plain else self._distance(code, array, target)
                    self._emit(code, access, array, dimension, rest[0], dimension.extent, lands)
            else:
                is_plain &= first == 0
            moved = moved.plus(self.origins.moves.get(made, Range(0, 0)))
            checks.append(code)
            made, label = self.origins.maker(base.value)
        access.code.extend(check for code in reversed(checks) for check in code)
        return made if is_plain else None

    def _may_stray(self, index: Operand, label: str, array: Origin, dimension: Dimension) -> bool:
        whole = self.tables.objects[array.object].size if isinstance(array.object, int) else None
        if (array.offset, dimension.size) == (0, whole):
            return False  # the object's own check is the same
        if index.type.bits != 64 or index.value is None or not dimension.size:
            return False
        return not Range(0, dimension.extent - 1).holds(self.origins.ranges.of(index, label))

    def _distance(self, code: list[str], array: Origin, target: Origin) -> str:
        return self.origins.emit(code, f"sub i64 {target.offset}, {array.offset}")

    def _emit(
        self,
        code: list[str],
        access: _Access,
        array: Origin,
        dimension: Dimension,
        index: object,
        limit: int,
        into: object = -1,
    ) -> None:
        site = self.tables.add_site(access.site._replace(dimension=dimension))
        numbers = (array.offset, index, limit, into, dimension.size, access.size)
        operands = ", ".join(f"i64 {number}" for number in numbers)
        where = f"i32 {site}, i32 {array.object}"
        code.append(f"call void @attnsim.subscript({where}, {operands}, i1 {access.when})")
