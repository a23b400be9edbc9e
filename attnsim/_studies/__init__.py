"""Work on many designs or many figures at once: compare, explore, regress and roofline."""

from typing import TYPE_CHECKING

from attnsim._core import lazy_face

if TYPE_CHECKING:
    from attnsim._studies.charts import Chart, Series
    from attnsim._studies.rooflines.study import Roofline, roofline
else:
    __getattr__, __dir__, __all__ = lazy_face(__name__)
