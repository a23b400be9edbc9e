"""A workload's rounded stimuli and their judge, on tensors. `trial` joins them to a kernel.

for case in make_cases(workload, formats, seed):
    case.steps[0]["q"], case.expected["out"][0]
    compare(case, outputs).excess <= 1
"""
