"""In a real Jupyter kernel, an interrupted cell leaves the notebook usable and no process behind."""

import contextlib
import signal
import time

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

from course.system import waiting
from tests.built_in import COURSE

ENDLESS = {
    "a kernel": "course.compile('__global__ void k(volatile int* x) { for (int i = 0; i < 500000; i++) x[1] = x[0]; }').k[5000, 1](np.zeros(2, 'i4'))",
    "host code": "%%cuda\nint main() { for (;;) {} }",
    "a program's kernel": "%%cuda\n__global__ void k() { for (volatile int i = 0; i < 500000; i++) {} }\nint main() { k<<<5000, 1>>>(); }",
    "a program that forked": "%%cuda\n#include <unistd.h>\nint main() { fork(); sleep(100); }",
    "a host exercise": "%%exercise first-copies\n#include <unistd.h>\nint asleep = sleep(100);\n" + COURSE.solution(COURSE.find("first-copies")),
    "a Python exercise": "%%exercise first-blocks\nimport time; time.sleep(100)",
    "the compiler": "%%cuda\ntemplate <int N, long M> struct S { enum { v = S<N - 1, 2 * M>::v + S<N - 1, 2 * M + 1>::v }; };\ntemplate <long M> struct S<0, M> { enum { v = 0 }; };\nint x = S<28, 1>::v;",
}  # fmt: skip


@pytest.fixture(scope="module")
def kernel():
    manager, client = start_new_kernel()
    run(client, "%load_ext course\nimport numpy as np\nkept = 42")
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def run(client, code):
    shown = []
    reply = client.execute_interactive(code, timeout=300, output_hook=shown.append)
    assert reply["content"]["status"] == "ok", reply["content"]
    return str(shown)


def assert_usable(client):
    for name in ("first-guard", "first-copies", "first-blocks"):
        solution = COURSE.solution(COURSE.find(name))
        assert "PASSED" in run(client, f"%%exercise {name}\n{solution}")
    run(client, "assert kept == 42")


def helpers(parent):
    """Every process that the kernel started, but for the ones that it keeps on purpose."""
    kept, started = {"course.gpu.worker", "course.jupyter.warm_up"}, []
    for child in parent.children():
        with contextlib.suppress(psutil.NoSuchProcess):  # the warm-up may end at any moment
            started += [] if kept & set(child.cmdline()) else [child]
    return started


@pytest.mark.parametrize("name", ENDLESS)
def test_interrupt(name, kernel):
    manager, client = kernel
    if psutil.WINDOWS and "fork" in name:
        pytest.skip("Windows has no fork")
    assert_usable(client)
    parent, request = psutil.Process(manager.provisioner.pid), client.execute(ENDLESS[name])
    time.sleep(1.2)
    running = parent.children(recursive=True)
    manager.interrupt_kernel()
    reply = client.get_shell_msg(timeout=60)
    assert reply["parent_header"]["msg_id"] == request
    assert reply["content"]["ename"] == "KeyboardInterrupt"
    _, alive = psutil.wait_procs([p for p in running if "program" in str(p) or "zig" in str(p)], 10)
    assert [p for p in alive if p.status() != psutil.STATUS_ZOMBIE] + helpers(parent) == []
    assert_usable(client)


def test_an_interrupt_waits_for_the_end_of_an_import():
    finished = False
    with pytest.raises(KeyboardInterrupt), waiting.uninterrupted():
        signal.raise_signal(signal.SIGINT)
        finished = True
    assert finished


@pytest.mark.parametrize("delay", [0.2, 0.35, 0.6])
def test_interrupting_the_first_check(delay):
    manager, client = start_new_kernel()
    try:
        run(client, "%load_ext course\nimport numpy as np\nkept = 42")
        client.execute(ENDLESS["a kernel"], stop_on_error=False)
        while client.get_iopub_msg(timeout=60)["msg_type"] != "execute_input":
            pass
        time.sleep(delay)
        manager.interrupt_kernel()
        assert client.get_shell_msg(timeout=120)["content"]["ename"] == "KeyboardInterrupt"
        assert_usable(client)
    finally:
        client.stop_channels()
        manager.shutdown_kernel()
