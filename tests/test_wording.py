"""No code makes a decision from the wording of a message, so any message can be reworded."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Fields, and local variables, that hold words for people.
PROSE = {"message", "advice", "problem", "problem_reason", "reason"}
READERS = {
    *("startswith", "endswith", "find", "rfind", "index", "rindex", "count", "replace"),
    *("partition", "rpartition", "split", "rsplit", "splitlines", "removeprefix", "removesuffix"),
}
SEARCHES = {"search", "match", "fullmatch", "findall", "finditer", "sub", "subn", "split"}
# This is where the compiler's own output becomes typed diagnostics.
EXEMPT = [ROOT / "course" / "rendering", ROOT / "course" / "cuda" / "toolchain.py"]


def is_prose(node, errors):
    """Is this expression a message, or made from one? `errors` are the names of exceptions."""
    match node:
        case ast.Attribute(ast.Name(name), "args" | "text") if name in errors:
            return True
        case ast.Attribute(attr=name) | ast.Name(name):
            return name in PROSE
        case ast.Call(ast.Name("str" | "repr"), [ast.Name(name)]) | ast.FormattedValue(
            ast.Name(name)
        ) if name in errors:
            return True
        case ast.Call(ast.Attribute(text, method)):
            return method == "sentence" or is_prose(text, errors)
        case ast.Call(ast.Name("str"), [text]) | ast.Subscript(text) | ast.FormattedValue(text):
            return is_prose(text, errors)
        case ast.BinOp(left, _, right):
            return is_prose(left, errors) or is_prose(right, errors)
        case ast.JoinedStr(parts):
            return any(is_prose(part, errors) for part in parts)
    return False


def inspected_by(node):
    """The expressions whose contents this node looks into."""
    match node:
        case ast.Compare(left, _, others):
            return [left, *others]
        case ast.Match(subject):
            return [subject]
        case ast.Call(ast.Attribute(_, "split"), []):
            return []  # into words, to tidy the spacing
        case ast.Call(ast.Attribute(receiver, method), arguments):
            if method in SEARCHES:
                return [receiver, *arguments]
            return [receiver] if method in READERS else []
    return []


def lines_that_read_wording(code):
    nodes = list(ast.walk(ast.parse(code)))
    errors = {"error"} | {node.name for node in nodes if isinstance(node, ast.ExceptHandler)}
    return [
        node.lineno for node in nodes if any(is_prose(text, errors) for text in inspected_by(node))
    ]


def is_exempt(path):
    return any(map(path.is_relative_to, EXEMPT))


@pytest.mark.parametrize(
    "code",
    [
        '"a trap" in finding.message',
        'finding.message.lower().startswith("entry 1")',
        'finding.advice == "Use smaller tiles."',
        '"x" in finding.message + finding.advice',
        "phrase in finding.sentence()",
        'advice.startswith("Line")',
        'message.replace(" here", "")',
        're.sub("Line", "", verdict.problem)',
        "PLACE.search(str(error))",
        'str(error).partition(": error:")',
        'error.args[0][:4] == "Line"',
        '"Line" in f"{error}"',
        'try: run()\nexcept Exception as oops: "x" in str(oops)',
        'match error.reason:\n case "x": pass',
    ],
)
def test_reading_is_noticed(code):
    assert lines_that_read_wording(code)


@pytest.mark.parametrize(
    "code",
    [
        "print(finding.message, str(error)[:100])",
        "if verdict.problem: show(verdict.problem)",
        '" ".join(verdict.problem_reason.split())',
        'finding.cause == "trap"',
    ],
)
def test_showing_is_allowed(code):
    assert not lines_that_read_wording(code)


def test_no_code_reads_wording():
    helpers = [path for path in ROOT.glob("tests/**/*.py") if not path.name.startswith("test_")]
    paths = [*ROOT.glob("course/**/*.py"), *ROOT.glob("benchmarks/*.py"), *helpers]
    places = [
        f"{path.relative_to(ROOT)}:{line}"
        for path in paths
        if not is_exempt(path)
        for line in lines_that_read_wording(path.read_text(encoding="utf-8"))
    ]
    assert paths and not places


def test_no_template_reads_wording():
    prose = rf"\.(?:{'|'.join(PROSE)})\b"
    reading = re.compile(rf"\bin [\w.]+{prose}|{prose}(?:\.\w+\(| [=!]= )")
    assert reading.search('{% if "trap" in item.message %}')
    paths = list(ROOT.glob("course/**/templates/*.*"))
    assert paths and not [p for p in paths if reading.search(p.read_text(encoding="utf-8"))]
