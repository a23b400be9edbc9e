"""The roofline: the boards' fastest designs under a device's roof, beside a user's GPU figures."""

from flask import render_template, request, url_for

import attnsim
from attnsim_service._errors import Refusal
from attnsim_service._store import boards, results
from attnsim_service._web.context import service
from attnsim_service._web.dashboard.pages import dashboard, page

_BOARDS, _DESIGNS_PER_BOARD, _GPU_FILES = 8, 5, 4
_FORMATS = ("float32", "float16", "bfloat16", "float8_e4m3fn", "int8", "ap_fixed<16,5>")


# A post only brings files to overlay. Nothing is stored.
@dashboard.post("/roofline")
@page("/roofline", nav="Roofline")
def roofline() -> tuple[str, int]:
    """The page, with the message of an upload that could not be read."""
    devices = attnsim.catalogue().devices
    device = request.values.get("device") or "u280"
    if device not in devices:  # any other name could be a path on this machine
        raise Refusal(400, "bad_request", f"`device` must be one of {', '.join(devices)}")
    chosen = request.values.get("format")
    format = chosen if chosen in _FORMATS else None
    with service().queue.database.read() as connection:
        own = [board for board in boards.every(connection) if board.origin == "attnsim"]
        fastest = [
            (job, results.report_of(connection, job.number))
            for board in own[:_BOARDS]
            for job in boards.fastest(connection, board.number, "fits", _DESIGNS_PER_BOARD)
            if job.device == device
        ]
    reports = [(job, attnsim.Report.from_dict(body)) for job, body in fastest if body]
    designs = [(job, report) for job, report in reports if report.gflops]
    uploads = [file for file in request.files.getlist("gpu") if file.filename]
    gpu = {str(file.filename): file.read() for file in uploads}
    if not len(uploads) == len(gpu) <= _GPU_FILES:
        raise Refusal(400, "bad_request", f"upload at most {_GPU_FILES} files, with distinct names")

    def study(gpu: dict[str, bytes]) -> attnsim.Roofline:
        named = [(job.name, report) for job, report in designs]
        return attnsim.roofline(named, device=device, format=format, gpu=gpu)

    try:
        plot, problem = study(gpu), None
    except ValueError as error:
        plot, problem = study({}), str(error)
    html = render_template(
        "roofline.html",
        action=url_for(".roofline"),
        plot=plot,
        designs=designs,
        devices=devices,
        formats=_FORMATS,
        problem=problem,
    )
    return html, 400 if problem else 200
