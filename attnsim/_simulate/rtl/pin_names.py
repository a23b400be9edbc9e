"""Translating a design's own pin names into Vitis's, which the bench speaks."""

import re
from collections.abc import Mapping
from dataclasses import replace

from attnsim._core import KernelError, Rtl
from attnsim._simulate.cosim.source import TopPin
from attnsim._simulate.rtl.settings import RtlSettings
from attnsim._workloads import Document, suggest

_CLOCK = r"(ap_|i_|[sm]_axis?_)?(a?clk|clock)(_i)?"
_RESET = r"(ap_|i_|[sm]_axis?_)?[an]?(rst|reset)(_?[nb])?(_?i)?"
_ACTIVE_LOW = r".*((rst|reset)_?[nb](_?i)?|_n)|n(rst|reset).*"
_CHANNEL = r"((?:a[rw]|[rwb])[a-z]+)"
#: Names that need no entry in the binding file.
_CUSTOMS = (
    (r"(?:i_)?start(?:_i)?", "ap_start"),
    (r"(?:o_)?done(?:_o)?", "ap_done"),
    (rf"m_axi_{_CHANNEL}", r"m_axi_gmem_\1"),
    (rf"s_axil?_{_CHANNEL}", r"s_axi_control_\1"),
    (
        r"(?:[sm]_axis_(?=.*_t))?(.+_t(?:data|valid|ready|last|keep|strb|user|id|dest))(?:_[io])?",
        r"\1",
    ),
)


def name_pins(
    rtl: Rtl, pins: Mapping[str, TopPin], settings: RtlSettings, document: Document
) -> Rtl:
    """Fill in the clock, the reset, the pins' other names and the ties."""

    def known(key: tuple[str, ...], name: str, *, inputs: bool = True) -> str:
        choices = [pin for pin in pins if pins[pin].is_input or not inputs]
        if name not in choices:
            message = f"`{rtl.top}` has no {'input' if inputs else 'pin'} `{name}`."
            raise document.error(key, message, suggest(name, choices))
        return name

    def customary(pattern: str) -> str | None:
        inputs = (name for name, pin in pins.items() if pin.is_input and pin.bits == 1)
        names = [name for name in inputs if re.fullmatch(pattern, name, re.IGNORECASE)]
        return min(names, key=lambda name: not name.startswith("ap_"), default=None)

    clock = known(("clock",), settings.clock) if settings.clock else customary(_CLOCK)
    if clock is None:
        hint = "Name it in the binding file, as `rtl: {clock: NAME}`. A design needs one."
        raise KernelError("port", f"no input of `{rtl.top}` looks like a clock", hint=hint)
    reset = known(("reset",), settings.reset) if settings.reset else customary(_RESET) or ""
    active_low = re.fullmatch(_ACTIVE_LOW, reset, re.IGNORECASE) is not None

    names: dict[str, str] = {}
    for usual, own in settings.pins.items():
        if usual.count("*") != own.count("*") or own.count("*") > 1:
            raise document.error(("pins", usual), "a family of pins needs one `*` on each side.")
        family = re.compile(re.escape(own).replace(r"\*", "(.*)"))
        members = [found for name in pins if (found := family.fullmatch(name))]
        if not members:
            known(("pins", usual), own, inputs=False)
        names |= {usual.replace("*", "".join(found.groups())): found[0] for found in members}
    taken = {name.lower() for name in (*pins, *names)}
    for own in pins.keys() - names.values() - settings.tie.keys():
        for pattern, template in _CUSTOMS:
            found = re.fullmatch(pattern, own, re.IGNORECASE)
            if found and found.expand(template).lower() not in taken:
                names[found.expand(template)] = own
    return replace(
        rtl,
        clock=clock,
        reset=reset,
        reset_active_low=settings.reset_active == "low" if settings.reset_active else active_low,
        pin_names=dict(sorted(names.items())),
        tied={known(("tie", name), name): value for name, value in settings.tie.items()},
    )
