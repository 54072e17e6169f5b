import threading
import time
from types import SimpleNamespace

import pytest

from course.cuda import toolchain
from course.jupyter import warm_up
from course.system import waiting


@pytest.mark.parametrize("begun", [False, True])
def test_only_a_real_build_is_announced(begun, capsys, monkeypatch):
    monkeypatch.setattr(waiting, "PATIENCE", 0)
    with waiting.building("the thing", 9, lambda: begun):
        time.sleep(0.1)
    assert ("Preparing the thing" in capsys.readouterr().err) == begun


def test_a_notebook_gets_one_plain_line_that_is_then_emptied(capsys, monkeypatch):
    sent, has_shown = [], threading.Event()

    def publish(data, transient, update):
        sent.append((data, transient["display_id"], update))
        has_shown.set()

    shell = SimpleNamespace(display_pub=SimpleNamespace(publish=publish))
    monkeypatch.setattr(waiting, "notebook_shell", lambda: shell)
    monkeypatch.setattr(waiting, "PATIENCE", 0)
    with waiting.building("the thing", 9, lambda: True):
        has_shown.wait()
    (first, place, is_update), last = sent[0], sent[-1]
    assert "the thing" in first["text/plain"] and not is_update
    assert last == ({}, place, True) and not capsys.readouterr().err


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
