"""Any cell can be the first to run in a new kernel."""

import shutil
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient

from course.classroom import wheels
from course.jupyter import workspace
from tests import packs
from tests.built_in import COURSE
from tests.notebooks import lesson_notebook, restarted, run_as_it_is, save

LOAD = "%load_ext course"
KERNEL = "%%cuda\n__global__ void fill(float* x) { x[0] = 1; }"


@pytest.fixture
def lesson_of(tmp_path):
    """Makes a pack whose lesson has these cells, and gives the learner's copy."""

    def make(*cells):
        pack = packs.sums_pack(tmp_path / "pack")
        save(pack / "notebooks" / "02-sums.ipynb", LOAD, *cells, *packs.STARTERS)
        assert packs.course("release", tmp_path / "week", "--pack", pack, "--lessons", 2) == 0
        return tmp_path / "week" / "02-sums.ipynb"

    return make


def last_line(text):
    error, shown, _ = run_as_it_is(text)
    assert not error, shown
    return next(line for line in reversed(shown.splitlines()) if line and "Took" not in line)


@pytest.mark.parametrize("lesson", COURSE.lessons, ids=lambda lesson: lesson.id)
@pytest.mark.one_in(5)
def test_every_cell_can_be_the_first(lesson, tmp_path):
    nbformat.write(lesson_notebook(lesson, solved=True), path := tmp_path / "renamed.ipynb")
    for cell in lesson_notebook(lesson, solved=False).cells:
        if cell.cell_type == "code":
            with restarted(path):
                error, shown, _ = run_as_it_is(cell.source, cell.id)
            assert not error, (cell.source, shown)
            assert "already loaded" not in shown and "right yet" not in shown


def test_a_real_kernel_that_is_not_told_its_notebook(tmp_path, monkeypatch):
    startup = tmp_path / "ipython" / "profile_default" / "startup"
    startup.mkdir(parents=True)
    shutil.copy(wheels.STARTUP, startup)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    workspace.copy_lessons(tmp_path, COURSE)
    unrelated = "import sys\nprint([each for each in [*sys.modules, *dir()] if 'course' in each])"
    path = save(tmp_path / "a.ipynb", unrelated, "hello[2, 3]();", LOAD, LOAD)
    book = nbformat.read(path, 4)
    path.unlink()
    NotebookClient(book, resources={"metadata": {"path": tmp_path}}).execute()
    printed = ["".join(each.get("text", "") for each in cell.outputs) for cell in book.cells]
    assert printed[0] == "[]\n" and printed[1].count("\n") == 6 and printed[2:] == ["", ""]


def test_another_notebook_is_left_alone(tmp_path):
    workspace.copy_lessons(tmp_path, COURSE)
    with restarted(save(tmp_path / "mine.ipynb", "%load_ext courses", "import math")) as shell:
        run_as_it_is("set = filter = bool = None")
        for text in ("math.pi", "hello[2, 3]();", "course"):
            assert isinstance(run_as_it_is(text)[0], NameError)
        assert not shell.find_cell_magic("exercise") and not shell.custom_exceptions
        assert "NOT ATTEMPTED" in run_as_it_is("# a note\n%%exercise first-add\n")[1]


def test_another_extension_keeps_its_cuda_magic(tmp_path):
    with restarted(save(tmp_path / "a.ipynb", LOAD)) as shell:
        run_as_it_is(LOAD)
        shell.register_magic_function(lambda line, cell: print(line, cell), "cell", "cuda")
        assert last_line("%%cuda -t\ncode") == "-t code"


def test_each_cell_gets_the_values_that_stood_above_it(lesson_of):
    first, second, third = "print(x)", "print(x, 2)", "print(x.tolist(), twice())"
    cells = ["import numpy as np", "def twice(): return 2 * n", "x = [1]", "x.append(2)", first]
    cells += ["x = 'a'", "x += 'b'", second, KERNEL, "n = 3\nx = np.zeros(n, np.float32)"]
    with restarted(lesson_of(*cells, "x[2] = 5", "report = fill[1, 1](x)", third)):
        assert last_line(third) == "[1.0, 0.0, 5.0] 6"
        assert last_line(first) == "[1, 2]"
        assert last_line(second) == "ab 2"


def test_making_one_variable_leaves_another_as_it_should_be(lesson_of):
    cells = ["x, w = [1], [1]", "y = len(x)", "x = [7]", "w.append(2)", "print(x)", "print(x, y)"]
    with restarted(lesson_of(*cells, "print(w)")):
        assert last_line("print(x)") == "[7]"
        run_as_it_is("x.append(8)")
        assert last_line("print(x, y)") == "[7, 8] 1"
        assert last_line("print(w)") == "[1, 2]"


def test_what_the_learner_has_set_is_used_and_not_changed(lesson_of):
    cells = ["n, m = 1, 2", "log = []", "for size in [n * m]: log.append(n)", "print(size)"]
    with restarted(lesson_of(*cells)):
        run_as_it_is("n, log = 10, ['mine']")
        assert last_line("print(size)") == "20"
        assert last_line("print(n, log)") == "10 ['mine']"
        run_as_it_is("del size")
        assert isinstance(run_as_it_is("print(size)")[0], NameError)


def test_the_learners_own_code_is_named_and_not_run(lesson_of):
    path = lesson_of("size = 4", "area = size**2", "print(area)")
    mine = "size = open('written', 'w').write('x')"
    save(path, LOAD, mine, "area = size**2", "print(area)")
    with restarted(path):
        shown = run_as_it_is("print(area)")[1]
        assert f"cell that starts `{mine}`" in shown and not (path.parent / "written").exists()
        assert "name 'aera' is not defined" in run_as_it_is("aera")[1]
        run_as_it_is("size = 5")
        assert last_line("print(area)") == "25"


def test_a_lesson_that_is_no_file_is_known_by_its_cell(tmp_path):
    with restarted(tmp_path / "on-colab.ipynb"):
        run_as_it_is(LOAD)
        assert not run_as_it_is("hello[2, 3]();")[0]


def test_a_saved_answer_is_used_but_earns_no_points(tmp_path, monkeypatch):
    monkeypatch.setattr("course.jupyter.magics.BEST", {})
    answer = "%%exercise tiled-count\ndef step_count(m, n, k, tile): return {}"
    starter = f"%%exercise tiled-count\n{COURSE.starters['tiled-count']}"
    with restarted(save(tmp_path / "a.ipynb", LOAD, answer.format(7), starter)):
        call = "print(course.answer('tiled-count')(1, 1, 1, 1), course.points('tiled-count', 2))"
        assert run_as_it_is(call)[1].startswith("7 0.0\n")
        run_as_it_is(answer.format(8))
        assert last_line(call) == "8 0.0"
        assert "Run its cell first" in run_as_it_is("course.answer('tiled-edges')")[1]


TEMPLATE = "%%cuda\ntemplate <class T> __global__ void fill(T* x) { x[0] = 2; }\n"
INSTANCE = "template __global__ void fill<{0}>({0}*);\n"


@pytest.mark.parametrize(
    ("again", "why"),
    [
        (TEMPLATE, "A template needs"),
        (TEMPLATE + INSTANCE.format("float") + INSTANCE.format("int"), "several kernels"),
        (f"{KERNEL}\n__global__ void fill(int* x) {{}}", "several kernels"),
        (KERNEL.replace(";", ""), "did not compile"),
        (KERNEL.replace("__global__", "__globl__"), "did not compile"),
    ],
)
def test_a_kernel_that_is_defined_again_does_not_linger(again, why, tmp_path):
    with restarted(save(tmp_path / "a.ipynb", LOAD, KERNEL)):
        run_as_it_is("import numpy as np\nx = np.zeros(1, np.float32)")
        run_as_it_is(KERNEL)
        run_as_it_is("%%cuda\n// __global__ void fill()\n__global__ void other(int fill) {}")
        assert last_line("print(fill)").startswith("__global__")
        run_as_it_is(again)
        assert why in str(run_as_it_is("fill[1, 1](x)")[0]) and last_line("print(x)") == "[0.]"
        run_as_it_is(TEMPLATE + INSTANCE.format("float"))
        assert last_line("fill[1, 1](x)\nprint(x)") == "[2.]"


def test_the_students_wheel_installs_the_startup_file(tmp_path):
    wheel = zipfile.ZipFile(wheels.write_wheel(tmp_path, is_exam=True))
    (name,) = (each for each in wheel.namelist() if ".data/data/etc/ipython/startup/" in each)
    assert wheel.read(name) == wheels.STARTUP.read_bytes()
