"""Turn the calls in each dataflow region into coroutines, for regions that feed back."""

import re
from collections.abc import Iterator, Sequence

from attnsim._compiler import DEFINITION, PRAGMA, DebugInfo, Pragma, bodies_of
from attnsim._simulate.csim.text import CALL, debug_suffix, operands_of

SPAWN, JOIN = "@attnsim_spawn", "@attnsim_join"
#: Each process is a function of one pointer, to its packed arguments.
PROCESS = "@attnsim.process."


def spawn_calls(text: str, pragmas: Sequence[Pragma], debug: DebugInfo) -> str:
    """Rewrite each call in a dataflow region to start a coroutine."""
    users = {name for name, body in bodies_of(text).items() if debug.is_users(body.subprogram)}
    added = [f"declare void {SPAWN}(ptr, ptr, i64, i32)", f"declare void {JOIN}()"]

    def rewrite(found: re.Match[str]) -> str:
        header, _, body = found.groups()
        marked = re.findall(rf"@{PRAGMA}\(i32 noundef (\d+)", body)
        if not any(pragmas[int(index)].definition.starts_processes for index in marked):
            return found[0]
        label, *lines = body.splitlines()
        packs: list[str] = []
        code: list[str] = []
        for line in lines:
            call = CALL.match(line)
            if call and call["callee"] in users and not call["result"] and not _gives_result(call):
                code += _spawn(call, packs, added)
            else:
                code += [f"  call void {JOIN}()", line] if line.startswith("  ret ") else [line]
        return header + "\n".join([label, *packs, *code, "}"])

    return "\n".join([DEFINITION.sub(rewrite, text), *added, ""])


def _gives_result(call: re.Match[str]) -> bool:
    """A constructor, or a function that returns a struct: the caller needs its result now."""
    return "sret(" in call.string or re.search(r"^@_ZN.*C[12]E", call["callee"]) is not None


def _spawn(call: re.Match[str], packs: list[str], added: list[str]) -> Iterator[str]:
    name, pack = f"{PROCESS}{len(added)}", f"%attnsim.pack.{len(added)}"
    operands = operands_of(call)
    types = [re.findall(r"<[^>]*>|\w+", operand)[0] for operand in operands]
    order = sorted(range(len(types)), key=lambda index: types[index] != "ptr")
    layout = f"<{{ {', '.join([*(types[index] for index in order), 'i8'])} }}>"
    packs.append(f"  {pack} = alloca {layout}, align 8")
    unpack, passed = [], list(operands)
    for slot, index in enumerate(order):
        attributes = re.match(
            r"(?:<[^>]*>|\w+)(?: (?:noundef|signext|zeroext|nonnull|align \d+|dead_on_\w+"
            r"|(?:byval|dereferenceable)\((?:\"[^\"]*\"|[^)])*\)))*",
            operands[index],
        )
        assert attributes is not None
        value, type_ = operands[index][attributes.end() :], types[index]
        yield f"  {pack}.{slot} = getelementptr {layout}, ptr {pack}, i32 0, i32 {slot}"
        yield f"  store {type_} {value}, ptr {pack}.{slot}, align 1"
        unpack.append(f"  %p{slot} = getelementptr {layout}, ptr %pack, i32 0, i32 {slot}")
        unpack.append(f"  %v{slot} = load {type_}, ptr %p{slot}, align 1")
        passed[index] = f"{attributes[0]} %v{slot}"
    size = f"ptrtoint (ptr getelementptr ({layout}, ptr null, i32 1) to i64)"
    pointers, place = types.count("ptr"), debug_suffix(call.string)
    yield f"  call void {SPAWN}(ptr {name}, ptr {pack}, i64 {size}, i32 {pointers}){place}"
    unpack.append(f"  call {call['type']} {call['callee']}({', '.join(passed)})")
    added.append("\n".join([f"define void {name}(ptr %pack) {{\nentry:", *unpack, "  ret void\n}"]))
