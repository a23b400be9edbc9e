"""A kernel played by Python, so that the judge and the marshalling are tested with no compiler."""

from attnsim._core import Argument, Outcome
from attnsim._workloads.spec.binding import load_binding
from attnsim._workloads.spec.catalogue import load_workload
from attnsim._workloads.spec.codec import encode
from attnsim._workloads.trial import Trial


def arguments_for(workload, **changed):
    """Pointers in the workload's own formats. None leaves an argument out."""
    arguments = {
        t.name: Argument(
            t.name,
            "memory" if t.shape else "scalar",
            t.format.storage_bytes,
            t.format.bits,
            t.format.name,
            shape=(None,) if t.shape else (),
        )
        for t in workload.tensors()
    }
    return [argument for argument in (arguments | changed).values() if argument]


def trial_of(workload, *, bind=None, seed=1, case=None, **changed):
    workload = load_workload(workload)
    binding = load_binding({"arguments": bind}) if bind else None
    return Trial(workload, arguments_for(workload, **changed), binding, seed=seed, case=case)


def verdicts_on(trial, answer):
    """`answer(case)` gives the outputs of each step, as `case.expected` does."""
    outcomes = []
    for case in trial.cases:
        outputs = answer(case)
        for step in range(len(case.steps)):
            codes = {name: encode(outputs[name][step], case.formats[name]) for name in outputs}
            outcomes.append(Outcome({name: code.tobytes() for name, code in codes.items()}))
    return trial.judge(outcomes)
