import json

import pytest

from course import cli
from course.gpu import device
from course.tuned import cases


def bench(capsys, *words):
    status = cli.main(["bench", *map(str, words)])
    return status, *capsys.readouterr()


@pytest.mark.parametrize("source", [["--recorded"], pytest.param([], marks=pytest.mark.gpu)])
def test_json_rows(source, capsys):
    status, out, err = bench(capsys, "ladder-top", "--json", *source)
    rows = json.loads(out)
    assert status == 0
    assert ("Recorded" in err) == bool(source)
    assert [list(row) for row in rows] == [
        ["suite", "case", "ours_ms", "cublas_ms", "floor_ms"]
    ] * 4
    assert rows[1]["case"] == "4097x3001x2053"
    assert all(0 < row["floor_ms"] < row["ours_ms"] for row in rows)


def test_every_recorded_table_is_labelled_and_plotted(capsys, tmp_path):
    status, out, err = bench(capsys, "--recorded", "--plot", tmp_path / "roof")
    assert status == 0
    assert out.count("Recorded on an NVIDIA H") == len(cases.SUITES)
    assert "roof.png" in err
    assert (tmp_path / "roof.png").read_bytes().startswith(b"\x89PNG")


def test_without_a_gpu_no_time_is_shown(capsys, monkeypatch):
    monkeypatch.setattr(device, "status", lambda: device.Status("", "CuPy is not installed."))
    status, out, err = bench(capsys, "--json")
    assert (status, out) == (2, "")
    assert "--recorded" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fast"], "no suite fast"),
        (["tensor", "--shape", 0, 1, 1], "sizes from 1"),
        (["tensor", "--recorded", "--shape", 1, 1, 1], "needs a GPU"),
        (["drawn", "--recorded", "--seed", 0], "draws other shapes"),
        (["tensor", "--recorded", "--plot", "no/such/folder.png"], "Cannot save"),
    ],
)
def test_bad_options(words, message, capsys):
    status, _, err = bench(capsys, *words)
    assert status == 2
    assert message in err


def test_the_floor_counts_each_matrix_once():
    case = cases.Case("shared-b", 13, 13, 13, "double")
    assert case.count == 198_546
    assert case.bytes_moved == 8 * 169 * (2 * 198_546 + 1)


def test_a_draw_covers_the_sizes_the_orders_and_padding():
    drawn = cases.cases_of("drawn")
    sides = [side for case in drawn for side in (case.m, case.n, case.k)]
    assert 8 <= min(sides) < 10 and 60_000 < max(sides) <= 65_536
    assert len({case.orders for case in drawn}) == 8
    assert 70 < sum(case.gap > 0 for case in drawn) < 130
    assert not set(drawn) & set(cases.drawn("drawn", cases.TUNING_SEED, 1500))
