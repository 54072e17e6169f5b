import time

import pytest

from course.cuda import toolchain
from course.jupyter import warm_up
from course.system import waiting


@pytest.mark.parametrize("begun", [False, True])
def test_only_a_real_build_is_announced(begun, capsys, monkeypatch):
    monkeypatch.setattr(waiting, "PATIENCE", 0)
    with waiting.building("the thing", 9, lambda: begun):
        time.sleep(0.1)
    assert ("Building the thing for this computer" in capsys.readouterr().err) == begun


def test_one_warm_up_runs_at_a_time_and_ends_with_its_notebook(tmp_path, monkeypatch):
    at_exit = []
    monkeypatch.setattr(toolchain, "CACHE", tmp_path)
    monkeypatch.setattr(warm_up.atexit, "register", lambda *call: at_exit.append(call))
    warm_up.start()
    warm_up.start()
    ((stop, process, claim),) = at_exit
    stop(process, claim)
    process.wait(30)
    assert not claim.exists() and not warm_up.marker("warm").exists()

    warm_up.marker("warm").touch()
    warm_up.start()
    assert len(at_exit) == 1
