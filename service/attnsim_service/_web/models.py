"""What the API takes and gives. The OpenAPI document is made from these."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from attnsim_service._store.database import Row

State = Literal["queued", "running", "done", "failed", "cancelled"]
Status = Literal["correct", "incorrect", "error", "unchecked"]
Origin = Literal["attnsim", "vitis"]
Stage = Literal["estimate", "csim", "cosim", "synth"]

Word = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Text = Annotated[str, StringConstraints(max_length=4096, pattern=r"^[^\x00-\x1f]*$")]


def _as_list(value: object) -> object:
    """A form has only text: there a list is a repeated field, commas, or JSON."""
    if not isinstance(value, str | list):
        return value
    items: list[object] = []
    for item in [value] if isinstance(value, str) else value:
        if not isinstance(item, str):
            items.append(item)
        elif item.lstrip().startswith("["):
            items += json.loads(item)
        else:
            items += [part.strip() for part in item.split(",") if part.strip()]
    return items


def _as_macros(value: object) -> object:
    if isinstance(value, str):
        listed = value.lstrip().startswith(("{", "["))
        value = json.loads(value) if listed else [line for line in value.splitlines() if line]
    if isinstance(value, list):
        parts = (str(item).strip().partition("=") for item in value)
        return {name: text if equals else "1" for name, equals, text in parts}
    if isinstance(value, dict):
        return {k: str(int(v) if isinstance(v, bool) else v) for k, v in value.items()}
    return value


def _as_text(value: object) -> object:
    return str(value) if type(value) is int else value


Names = Annotated[list[Text], BeforeValidator(_as_list)]
Label = Annotated[Word, BeforeValidator(_as_text)]


class RunOptions(BaseModel):
    """The options of `attnsim run`. A path names an uploaded file."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    kernel: Names | None = Field(None, description="Which files to run; by default, the upload")
    workload: Text | dict[str, Any] | None = Field(
        None, description="A shipped workload, a file, or a workload's settings"
    )
    stages: Annotated[list[Stage], BeforeValidator(_as_list), Field(min_length=1)] | None = None
    device: Text | None = Field(None, description="A name, a part number or a file")
    clock: float | Word | None = Field(None, description="The period in ns")
    top: Word | None = None
    include_dirs: Names | None = None
    defines: Annotated[dict[Word, Text], BeforeValidator(_as_macros)] | None = None
    bind: str | dict[str, Any] | None = Field(None, description="A binding file, or its content")
    policy: Literal["keep-clock", "keep-ii"] | None = None
    flow: Literal["kernel", "ip"] | None = None
    seed: int | None = Field(None, ge=0, description="Pins the inputs; the run is then not ranked")
    case: Names | None = None
    stalls: float | None = Field(None, ge=0, le=0.95)
    max_cycles: int | None = Field(None, gt=0)
    cache: bool | None = Field(None, description="False runs the job even if its answer is known")
    waves: bool | None = None
    simulator: Literal["verilator", "icarus"] | None = None
    keep_going: bool | None = None


class Lineage(BaseModel):
    run: Label | None = Field(None, description="The name of the search that the job is part of")
    iteration: int | None = Field(None, ge=0, lt=2**31)
    program_id: Label | None = None
    parent_id: Label | None = None


class JobRequest(Lineage, RunOptions):
    """A submission."""

    source: str | None = Field(None, description="The kernel's text")
    filename: Word | None = Field(None, description="The name of `source`; kernel.cpp by default")
    files: dict[Text, str] = Field({}, description="More text files, by name")
    priority: int = Field(0, ge=-100, le=100, description="Higher goes first")
    no_cache: bool = Field(False, description="The same as `cache: false`")


class JobPath(BaseModel):
    job_id: Word


class ArtifactPath(JobPath):
    name: Text


class Wait(BaseModel):
    wait: float = Field(0, ge=0, description="Seconds to wait for the job's end; at most an hour")


class Selection(BaseModel):
    model_config = ConfigDict(extra="forbid")

    state: State | None = None
    status: Status | None = None
    origin: Origin | None = None
    workload: Word | None = None
    run: Word | None = None
    program_id: Word | None = None
    parent_id: Word | None = None

    def filters(self) -> dict[str, object]:
        return self.model_dump(include=set(Selection.model_fields), exclude_none=True)


class Page(Selection):
    limit: int = Field(50, ge=1, le=500)
    cursor: int | None = Field(None, ge=0, lt=2**31, description="The last page's `next_cursor`")


class Progress(BaseModel):
    stage: str
    fraction: float | None = None
    seconds_left: float | None = None
    detail: str = ""


class JobSummary(Lineage):
    """A job without its report."""

    id: str
    state: State = Field(description="A wrong kernel is `done`; `failed` is attnsim's own fault")
    name: str
    origin: Origin = Field(description="`vitis` marks an imported row, whose figures are Vitis's")
    workload: str | None
    priority: int
    lane: Literal["short", "long"] | None
    queue_position: int | None = Field(None, description="In its lane, where 1 is next")
    progress: Progress | None
    attempts: int
    cached: bool
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    status: Status | None
    verified_by: str | None
    objective_us: float | None
    fits_device: bool | None
    error: str | None

    @classmethod
    def of(cls, job: Row, **more: object) -> Self:
        columns = job._asdict()
        for key in ("created_at", "started_at", "finished_at"):
            columns[key] = columns[key] and datetime.fromtimestamp(columns[key], UTC)
        return cls.model_validate(columns | more)


class Artifact(BaseModel):
    name: str
    size_bytes: int | None


class Job(JobSummary):
    options: dict[str, Any]
    report: dict[str, Any] | None = Field(description="As `attnsim run --json` prints it")
    artifacts: list[Artifact]


class JobList(BaseModel):
    jobs: list[JobSummary]
    next_cursor: int | None


class Fault(BaseModel):
    code: str
    message: str
    limit: str | None = Field(None, description="The name of the limit that was hit")


class Error(BaseModel):
    error: Fault
