import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

from attnsim._core import UsageError
from attnsim._studies.regress.matrix import default_list, read_list


def write(text):
    Path("list.yaml").write_text(text)
    return Path("list.yaml")


def test_a_list_is_a_product_and_its_top_level_holds_the_defaults(kernel):
    runs = read_list(
        write("""
kernels: sdpa.cpp
workloads: [sdpa_tiny, small.yaml]
suites:
  - {seeds: [1, 2], stalls: [0, 0.5]}
  - {workloads: sdpa_tiny, defines: {LANES: 2}}
""")
    )
    names = [run.name for run in runs]
    assert len(set(names)) == 9
    assert names[-2:] == ["small seed=2 stalls=0.5", "sdpa_tiny LANES=2"]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("seeds: [1]", "list.yaml: `kernels` is missing or empty."),
        ("kernels: gone.cpp", "list.yaml:1: `kernels` names gone.cpp, which does not exist."),
        ("kernels: sdpa.cpp\nseed: 1", "list.yaml:2: unknown key `seed`."),
        ("kernels: sdpa.cpp\nworkloads: x", "list.yaml:2: unknown workload `x`."),
        ("kernels: sdpa.cpp\nsuites:\n- stages: rtl", "list.yaml:3: `stages` is 'rtl'"),
        ("kernels: sdpa.cpp\nstalls: [2]", "list.yaml:2: `stalls.0` is 2, but"),
    ],
)
def test_a_bad_list_names_its_line(kernel, text, error):
    with pytest.raises(UsageError) as caught:
        read_list(write(text))
    assert str(caught.value).startswith(error)


def test_the_default_list_needs_no_particular_folder(kernel):
    runs = {(run.group, run.name) for run in read_list(default_list())}
    assert ("qwen3_starter.cpp", "qwen3_tiny stalls=0.3") in runs


def test_a_failure_reaches_junit_with_a_command_that_repeats_it(kernel, cli):
    write("""
kernels: sdpa.cpp
workloads: small.yaml
stages: csim
suites: [{}, {defines: {LAST_KEY: S - 1}}]
""")
    result = cli("regress", "list.yaml", "--junit", "reports/junit.xml", "-j", "1")
    assert result.exit_code == 1
    assert result.stdout.endswith("\n1 passed, 1 failed\n")
    suite = ElementTree.parse("reports/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("2", "1", "0")
    failure = suite.find("testcase[@name='small LAST_KEY=S - 1']/failure")
    assert failure.get("type") == "mismatch"

    repeat = shlex.split(failure.text.rpartition("Repeat: ")[2])
    again = cli(*repeat[1:])
    assert again.exit_code == 1
    assert failure.get("message") in again.stdout
