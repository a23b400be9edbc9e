"""The clock period that csynth would estimate."""

from attnsim._compiler import Design


def estimate_clock(design: Design) -> float:
    """The longest chain of logic in any stage, in ns. Like Vitis's, it leaves routing out."""
    return round(max(schedule.critical_ns for schedule in design.schedules.values()), 3)
