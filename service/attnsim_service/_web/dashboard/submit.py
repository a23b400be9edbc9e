"""The form. It posts to the API like any other client."""

from collections.abc import Iterable

from flask import render_template, request

from attnsim import decode_text
from attnsim_service._errors import Refusal
from attnsim_service._store import files
from attnsim_service._store.database import Row
from attnsim_service._web.context import job_or_404, service
from attnsim_service._web.dashboard.pages import page

_EDITABLE_FILES = 20
_EDITABLE_BYTES = 500_000


def is_editable(stored: Iterable[Row]) -> bool:
    """Whether a job's sources are few and small enough for the form."""
    sizes = [file.size_bytes for file in stored if file.role == "source"]
    return 0 < len(sizes) <= _EDITABLE_FILES and sum(sizes) <= _EDITABLE_BYTES


@page("/submit", nav="Submit")
def submit() -> str:
    """Opens on a shipped kernel, or with `?from=ID` on a copy of that job, as its child."""
    catalogue = service().catalogue
    first = next((name for name in catalogue.kernels if "starter" in name), "")
    starter = request.args.get("starter", first)
    name, sources, fields = "kernel.cpp", {}, {}
    if "from" in request.args:
        starter = ""
        with service().queue.database.read() as connection:
            job = job_or_404(connection, request.args["from"])
            if not is_editable(files.listing(connection, job.number)):
                raise Refusal(400, "bad_request", "that job has too much source for this form")
            sources = files.sources(connection, job.number)
        name = job.name if job.name in sources else next(iter(sources), name)
        fields = {"run": job.run, "parent_id": job.program_id, **job.options}
    elif starter in catalogue.kernels:
        sources = {name: path.read_bytes() for name, path in catalogue.files_of(starter).items()}
        name = next(iter(sources))
        # A kernel with no binding file opens on its family's tiny workload, for a quick first try.
        tiny = f"{starter.partition('_')[0]}_tiny"
        if tiny in catalogue.workloads and not any(name.endswith(".yaml") for name in sources):
            fields = {"workload": tiny}
    elif starter:
        raise Refusal(404, "not_found", f"there is no shipped kernel {starter[:80]}")

    texts = {n: decode_text(data) for n, data in sources.items()}
    return render_template(
        "submit.html",
        catalogue=catalogue,
        starter=starter,
        filename=name,
        source=texts.pop(name, ""),
        companions=texts,
        fields=fields,
    )
