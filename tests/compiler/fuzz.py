"""Check many random programs, and keep each one that fails.

cd tests
python -m compiler.fuzz 100-199 --out failures --shrink 120
python -m compiler.fuzz failures/seed_123.cpp
"""

import re
import sys
import tempfile
import time
import traceback
from dataclasses import dataclass
from pathlib import Path

import click
from compiler.differential import STAGES, Disagreement, check
from compiler.programs import generate, generate_region, generate_wide

from attnsim._core import AttnsimError


@dataclass(frozen=True)
class Failure:
    #: Equal for failures that probably have one cause.
    kind: str
    message: str


def attempt(name, text, until):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, name)
        source.write_text(text)
        try:
            check(source, Path(folder), until)
        except Disagreement as error:
            return Failure(error.kind, str(error))
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}:{frame.name}"
            if isinstance(error, AttnsimError):
                words = re.sub(r"`[^`]*`|'[^']*'|\S*\d\S*", "", error.diagnostics[0].message)
                return Failure(f"{place} {words[:60]}", f"{place}: {error}")
            return Failure(f"{place} {type(error)}", f"{place}:{frame.lineno}: {error!r}")
    return None


def statements(lines):
    """The ranges of lines that hold one statement each, those of the top function's end first."""
    found, opened, depth = [], [], 0
    for number, line in enumerate(lines):
        change = line.count("{") - line.count("}")
        if change > 0:
            opened.append((number, depth))
        elif change < 0 and opened and opened[-1][1] == depth + change:
            found.append(range(opened.pop()[0], number + 1))
        elif not change and not line.lstrip().startswith(("}", "//", "#define", "#include")):
            found.append(range(number, number + 1))
        depth += change
    return sorted(found, key=lambda span: (-span.stop, span.start))


def shrink(name, text, failure, until, seconds):
    """Remove statements, in runs that halve, for as long as the failure stays of its kind."""
    lines, deadline = text.splitlines(), time.monotonic() + seconds
    for run in (16, 4, 1, 1):
        position = len(lines) + 1, 0
        while time.monotonic() < deadline:
            spans = [s for s in statements(lines) if (s.stop, -s.start) < position]
            spans = [s for s in spans if " top(" not in lines[s.start]][:run]
            if not spans:
                break
            removed = {number for span in spans for number in span}
            kept = [line for number, line in enumerate(lines) if number not in removed]
            found = attempt(name, "\n".join([*kept, ""]), until)
            position = spans[-1].stop, -spans[-1].start
            if found and found.kind == failure.kind:
                lines, failure, position = kept, found, (min(removed) + 1, -len(lines))
    return "\n".join([*lines, ""]), failure


def programs(subjects, generator, sections):
    for subject in subjects:
        if found := re.fullmatch(r"(\d+)(?:-(\d+))?", subject):
            seeds = range(int(found[1]), int(found[2] or found[1]) + 1)
            yield from (generator(seed, sections) for seed in seeds)
        else:
            yield Path(subject).name, Path(subject).read_text()


@click.command(help="SUBJECTS are seeds, ranges of seeds such as 0-99, or files.")
@click.argument("subjects", nargs=-1, required=True)
@click.option("--out", type=Path, default=Path("fuzz-failures"), help="Takes failing programs.")
@click.option("--until", type=click.Choice(STAGES), default=STAGES[-1], help="The last stage.")
@click.option("--sections", default=6, help="How long each program is.")
@click.option("--shrink", "seconds", default=0, help="Seconds to spend shrinking each failure.")
@click.option("--wide", is_flag=True, help="Make programs of unrolled loops over banks.")
@click.option("--regions", is_flag=True, help="Make systolic arrays and other dataflow regions.")
def main(subjects, out, until, sections, seconds, wide, regions):
    generator = generate_region if regions else generate_wide if wide else generate
    passed = failed = 0
    for name, text in programs(subjects, generator, sections):
        failure = attempt(name, text, until)
        passed, failed = passed + (not failure), failed + bool(failure)
        if failure:
            text, failure = shrink(name, text, failure, until, seconds)
            summary = " ".join(failure.message.split())[:400]
            out.mkdir(parents=True, exist_ok=True)
            (out / name).write_text(
                f"// {summary}\n{text[text.find('// seed') :] if '// seed' in text else text}"
            )
            click.echo(f"{out / name}: {summary}")
        else:
            click.echo(f"{name}: agrees")
    click.echo(f"{passed} passed, {failed} failed")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
