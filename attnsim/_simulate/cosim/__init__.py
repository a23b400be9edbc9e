"""Co-simulation: calling a design's RTL from cocotb, and counting its cycles."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from attnsim._simulate.cosim.runner import run

__all__ = ["run"]


def __getattr__(name: str) -> object:
    # The bench imports this package inside the simulator, where the toolchain is dead weight.
    if name == "run":
        from attnsim._simulate.cosim.runner import run

        return run
    raise AttributeError(name)
