"""How far a run has come."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """The stage that is running, and how far it has come."""

    #: `parse`, `schedule`, `estimate`, `csim`, `cosim` or `synth`.
    stage: str
    #: The share of the stage that is done, from 0 to 1, where that is known.
    fraction: float | None = None
    seconds_left: float | None = None
    detail: str = ""
