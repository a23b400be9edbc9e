import json
from dataclasses import replace

import pytest
from simulate.cosim.designs import ADD_STREAMS, AXI_COPY, SCALE

from attnsim._core import UsageError
from attnsim._simulate.rtl.manifest import read_manifest, write_manifest


@pytest.mark.parametrize("design", [AXI_COPY, SCALE, ADD_STREAMS], ids=lambda rtl: rtl.top)
def test_a_manifest_gives_back_its_design(tmp_path, design):
    rtl = replace(design, folder=tmp_path, generated=True)
    write_manifest(rtl)
    assert read_manifest(tmp_path) == rtl


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda m: m.update(version=2), "a later release"),
        (lambda m: m.pop("top"), "not a manifest"),
        (lambda m: m.update(files=["../../x.sv"]), "lies outside the folder"),
        (lambda m: m["arguments"][0].update(word_bytes=0), "argument `x` is malformed"),
        (lambda m: m["ports"]["x"].update(banks=["x_0"]), "argument `x` is malformed"),
        (lambda m: m["ports"].pop("y"), "its arguments and its ports differ"),
    ],
)
def test_an_edited_manifest_is_checked(tmp_path, change, words):
    file = write_manifest(replace(SCALE, folder=tmp_path))
    manifest = json.loads(file.read_text())
    change(manifest)
    file.write_text(json.dumps(manifest))
    with pytest.raises(UsageError, match=words):
        read_manifest(tmp_path)
