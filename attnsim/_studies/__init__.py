"""Work on many designs or many figures at once: compare, explore, regress and roofline."""

from typing import TYPE_CHECKING

from attnsim._core import lazy_face

if TYPE_CHECKING:
    from attnsim._studies.budget import Budget
    from attnsim._studies.charts import Chart, Series
    from attnsim._studies.compare.as_json import to_json as comparison_json
    from attnsim._studies.compare.as_svg import to_svg as comparison_svg
    from attnsim._studies.compare.as_text import to_text as comparison_text
    from attnsim._studies.compare.bands import derive_bands
    from attnsim._studies.compare.fit import costs_files, fitted_costs
    from attnsim._studies.compare.inputs import read_designs
    from attnsim._studies.compare.measure import measure as estimate_designs
    from attnsim._studies.compare.model import LATENCY, NAMES, ReportedDesign, Result
    from attnsim._studies.compare.statistics import (
        summarise,
        summarise_groups,
        weigh_groups_equally,
    )
    from attnsim._studies.explore.driver import Driver, Plan
    from attnsim._studies.explore.journal import Journal
    from attnsim._studies.explore.search import Candidate, Search
    from attnsim._studies.explore.space import Space, parse_budget
    from attnsim._studies.explore.subject import Subject
    from attnsim._studies.explore.writing import Writer, Written
    from attnsim._studies.regress.junit import junit
    from attnsim._studies.regress.matrix import default_list as default_regression_list
    from attnsim._studies.regress.matrix import read_list as read_regression_list
    from attnsim._studies.regress.runner import Result as RegressionResult
    from attnsim._studies.regress.runner import claim_folders
    from attnsim._studies.regress.runner import run_all as run_regression
    from attnsim._studies.rooflines.gpu import MAX_BYTES as MAX_GPU_FILE_BYTES
    from attnsim._studies.rooflines.points import Point
    from attnsim._studies.rooflines.study import Roofline, roofline
    from attnsim._studies.rooflines.svg import seconds
else:
    __getattr__, __dir__, __all__ = lazy_face(__name__)
