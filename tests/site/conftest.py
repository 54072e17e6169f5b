"""One site for all the tests: the pack from `course new`, with a lesson that has one of everything."""

import base64
import io
from types import SimpleNamespace

import nbformat
import pytest
from filelock import FileLock
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_markdown_cell as text
from nbformat.v4 import new_output
from PIL import Image

from tests.packs import course, write

TITLE = "Sums & <b>products</b>"
DECLARATION = """
from course.authoring import Lesson, simple_exercise

DOUBLE = simple_exercise(
    "double-it", "Double <i>it</i>", "def double(n)", sizes={"n": (1, 99)}, reference=lambda n: 2 * n,
    grader_cases=[{"n": 737373}], hints=["What is `n` plus itself?"], explanation="Marmalade explains it.",
)
LESSON = Lesson("07-tour", "A <tour>", [DOUBLE], taken_at=0.5)
"""
SOLUTION = "def double(n):\n    quince = n + n\n    return quince\n"
STARTER = "%%exercise double-it\ndef double(n):\n    return 0"
PREDICTION = """## A guess

**Predict.** What is printed?

<details class="choice"><summary>One</summary>

**No.** It is more.

</details>
<details class="choice"><summary>Two</summary>

**Yes.** It is $1 + 1$.

</details>"""
WORDS = r"""# A tour of `vector<float>`

A vector<float> costs $5 or $6, a walrus says. <script>document.title = "taken"</script> {{ 7 * 7 }}

$$\begin{pmatrix}1&2\\3&4\end{pmatrix} \text{ if a <b> c}$$

```cpp
__shared__ float tile[16];
```

![A square](pictures/my%20square.png) ![Attached](attachment:dot.png) ![Far away](https://example.invalid/a.png)

See [the blocks](01-vectors.ipynb#1.-Count-the-blocks), [a kernel](../kernels/twice.cu) and [a secret](../solutions/07-tour/double-it.py).
"""
WIDGET = """from course.views.widgets import explorer, slider
explorer(lambda n: f'<svg aria-label="A bar of {n}" width="40" height="9"><rect width="{n}" height="9"/></svg>', {"n": slider(3, 1, 9)})"""


def png():
    Image.new("RGB", (900, 60), "teal").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def slide(kind):
    return {"metadata": {"slideshow": {"slide_type": kind}}}


def tour():
    saved = [new_output("stream", text=SOLUTION)]
    return [
        text(WORDS, attachments={"dot.png": {"image/png": base64.b64encode(png()).decode()}}),
        code("%load_ext course", **slide("skip")),
        text(PREDICTION, **slide("slide")),
        code("print(1 + 1, '<em>as typed</em>')", id="sum"),
        code(STARTER, outputs=saved, id="exercise", **slide("slide")),
        code("result = course.answer('double-it')(4)\nprint('starter gave', result)", id="answer"),
        code("assert result == 8", id="follows"),
        code(WIDGET, id="widget", **slide("subslide")),
        text("Appears later.", **slide("fragment")),
        text("Say this aloud.", **slide("notes")),
        code("import matplotlib.pyplot as plt\nplt.plot([1, 2]);", id="figure", **slide("slide")),
        code("import os, warnings\nwarnings.warn('careful')\nprint(os.getcwd(), course.__file__)"),
        code("print(os.environ['COURSE_PACK'], 'wide ' * 60, *range(70), sep='\\n')"),
        code("1 / 0", metadata={"tags": ["raises-exception"]}, id="error"),
        text("| a | b |\n|---|---|\n" + f"| {'long_' * 16} | 2 |\n" * 25),
    ]


def save(path, cells):
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)


def write_pack(folder):
    assert course("new", folder) == 0
    write(folder / "pack.toml", f'title = "{TITLE}"')
    write(folder / "lessons" / "tour.py", DECLARATION)
    write(folder / "solutions" / "07-tour" / "double-it.py", SOLUTION)
    (folder / "notebooks" / "pictures").mkdir()
    (folder / "notebooks" / "pictures" / "my square.png").write_bytes(png())
    save(folder / "notebooks" / "07-tour.ipynb", tour())


@pytest.fixture(scope="session")
def built(tmp_path_factory, worker_id):
    """It is built once, however many processes run the tests."""
    top = tmp_path_factory.getbasetemp()
    top = top if worker_id == "master" else top.parent
    pack, out = top / "site-pack", top / "site-out"
    with FileLock(top / "site.lock"):
        if not out.exists():
            write_pack(pack)
            assert course("site", out, "--pack", pack) == 0
    return SimpleNamespace(pack=pack, out=out)
