"""A workload's rounded stimuli and their judge, on tensors. `trial` joins them to a kernel.

for case in make_cases(workload, formats, seed):
    case.steps[0]["q"], case.expected["out"][0]
    compare(case, outputs).excess <= 1
"""

from attnsim._workloads.golden.cases import Case, make_cases
from attnsim._workloads.golden.judge import Comparison, compare
from attnsim._workloads.golden.mistakes import explain, trivial_answer

__all__ = ["Case", "Comparison", "compare", "explain", "make_cases", "trivial_answer"]
