"""A compiled design's cycles, clock and area, advice on them, and Yosys's own count."""

from typing import TYPE_CHECKING

from attnsim._core import lazy_face

if TYPE_CHECKING:
    from attnsim._estimate.advice.trying import Trial
    from attnsim._estimate.advice.tuning import Tuner
    from attnsim._estimate.advice.variant import Buffer, Conditions, Variant
    from attnsim._estimate.area import itemise
    from attnsim._estimate.assemble import Estimator, estimate, without_counting
    from attnsim._estimate.editing.joining import as_one_file
    from attnsim._estimate.synth.stage import Synthesis
    from attnsim._estimate.synth.stage import run as run_yosys
    from attnsim._estimate.tables import counted_loops
else:
    __getattr__, __dir__, __all__ = lazy_face(__name__)
