from io import BytesIO

TABLE = b"n,d,seqlen,bs,latency,series\n2,8,4,1024,0.5,dense\n"
FIGURES = {"flop": 8000, "bytes": 1000, "gflops": 0.08, "bound_pct": 1.5, "device": "u280"}


def upload(service, contents):
    return service.http.post("/roofline", data={"gpu": (BytesIO(contents), "<mine>.csv")})


def test_the_page_plots_the_designs_of_the_chosen_device(service):
    service.design("quick.cpp", **FIGURES)
    assert 'data-tip="quick.cpp: sdpa_tiny' in service.http.get("/roofline").text
    assert "quick.cpp" not in service.http.get("/roofline?device=u250").text


def test_measurements_are_overlaid_and_wrong_ones_explained(service):
    assert "GPU projection (&lt;mine&gt;.csv)" in upload(service, TABLE).text
    answer = upload(service, TABLE.replace(b"0.5", b"soon"))
    assert answer.status_code == 400
    assert "&lt;mine&gt;.csv:2: the latency is soon" in answer.text


def test_no_upload_is_dropped_in_silence(service):
    for names in ("abcde", "aa"):
        answer = service.http.post("/roofline", data={"gpu": [(BytesIO(TABLE), n) for n in names]})
        assert answer.status_code == 400
        assert "at most 4 files, with distinct names" in answer.text


def test_a_device_is_never_a_path(service, tmp_path):
    (tmp_path / "own.yaml").write_text("base: u280")
    assert service.http.get(f"/roofline?device={tmp_path}/own.yaml").status_code == 400
