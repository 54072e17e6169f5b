"""Mistakes in the host's own memory are found at their lines, and right uses of it get no finding."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course.checking.check import check
from course.cuda.program import build
from course.cuda.source import Source, read_source
from course.simulator.host import programs, unset_marks
from course.simulator.host.host_facts import HostFacts
from course.simulator.host.run import run_program
from course.system.child import Settings
from tests.checking.test_host_exercise import EXERCISE, RIGHT

HERE = Path(__file__).parent / "host_memory"
LINES = (HERE / "slips.cu").read_text().splitlines()
OVERRUN, FREED = "host-overrun", "host-uses-freed"
UNWRITTEN, UNUSED = "unwritten-read", "unwritten-output"
# The cause and words of each case. The comments in slips.cu mark its lines: `here` is the finding's,
# unless another is given, and `made`, `freed` and `used` are related to it.
SLIPS = {
    "size_in_elements": (OVERRUN, "If 256 is the number of elements, multiply it by sizeof(double)"),
    "one_too_far": (OVERRUN, "writes `a[i]`, element 16 of `a`, but `a` has 16 elements (64 bytes)"),
    "underrun": (OVERRUN, "reads `a[i - 1]`, element -1 of `a`"),
    "into_a_neighbour": (OVERRUN, "writes `row[1]`"),
    "moving_pointer": (OVERRUN, "element 16 of `a`"),
    "round_brackets": (OVERRUN, "An array is `new float[n]`"),
    "table_of_rows": (OVERRUN, "sizeof(float*)"),
    "one_of_the_rows": (OVERRUN, "`rows[i][n]`, element 16"),
    "shrunk": (OVERRUN, "has 2 elements"),
    "local_matrix": (OVERRUN, "[4][1] of `m` (at byte 52), but `m` has 4 x 3 elements"),
    "local_in_a_helper": (OVERRUN, "element 8 of `few`", "fills"),
    "variable_length": (OVERRUN, "element 16 of `v`"),
    "global_in_a_helper": (OVERRUN, "element 8 of `first_global`", "fills"),
    "global_underrun": (OVERRUN, "element -1 of `second_global`"),
    "member": (OVERRUN, "`s.v` has 4 elements"),
    "std_array": (OVERRUN, "element 4 of `a`"),
    "vector_index": (OVERRUN, "element 116 of `v`"),
    "vector_reserved": (OVERRUN, "reserve and [] add none"),
    "vector_of_rows": (OVERRUN, "`m` has 2 elements"),
    "far_outside_a_class": (OVERRUN, "element 6,400 of `values`", "indexes"),
    "just_outside_a_class": (OVERRUN, "writes element 16"),
    "device_variable": ("host-uses-device", "cudaMemcpyToSymbol"),
    "vector_grown": (FREED, "moves them when it grows"),
    "in_memset": (OVERRUN, "writes 128 bytes of `a`"),
    "in_memcpy": (OVERRUN, "reads 64 bytes of `a`"),
    "in_strcpy": (OVERRUN, "writes 12 bytes of `name`"),
    "in_fill": (OVERRUN, "element 16 of `a`"),
    "in_copy": (OVERRUN, "128 bytes of `to`"),
    "in_sscanf": (OVERRUN, "element 16 of `a`"),
    "in_a_thread": (OVERRUN, "element 16 of `a`"),
    "pinned_overrun": (OVERRUN, "element 16 of `p`"),
    "managed_underrun": (OVERRUN, "element -1 of `m`"),
    "after_free": (FREED, "element 2 of `a`, which was freed"),
    "after_return": (FREED, "`own`, a local array"),
    "freed_twice": ("freed-twice", "delete[] is given `a`"),
    "free_for_new": ("wrong-free", "Free it with delete[]"),
    "delete_for_array": ("wrong-free", "delete is given `a`, which came from new[]"),
    "free_for_local": ("wrong-free", "a local array"),
    "free_inside": ("interior-free", "8 bytes into `a`"),
    "free_for_pinned": ("wrong-free", "cudaFreeHost"),
    "free_for_device": ("wrong-free", "Free it with cudaFree."),
    "large_local": ("stack-overflow", "`big` takes 16,777,216 bytes"),
    "recursion": ("stack-overflow", "recursion", "recurs"),
    "copy_from_freed": ("call-uses-freed", "cudaMemcpy uses `h`"),
    "copy_from_vector": ("pointer-for-data", "Pass `v.data()`"),
    "copy_into_vector": ("pointer-for-data", "Pass `v.data()`"),
    "copy_from_vectors": ("pointer-for-data", "vector of vectors"),
    "copy_into_pointer": ("pointer-for-data", "with no &"),
    "copy_from_rows": ("pointer-for-data", "copy each by itself"),
    "unset_ints": (UNWRITTEN, "8 elements, from index 8 on, of `h` that nothing had set", "reads"),
    "unset_doubles": (UNWRITTEN, "8 elements, from index 8 on", "reads"),
    "unset_bytes": (UNWRITTEN, "8 elements, from index 8 on", "reads"),
    "unset_pinned": (UNWRITTEN, "8 elements, from index 8 on", "reads"),
    "unset_managed": (UNWRITTEN, "`x[1]`", "reads"),
    "tail_used": (UNUSED, "reads `h[9]`, element 9 of `h`, one of them"),
    "tail_used_from_a_copy": (UNUSED, "does it round up?"),
    "tail_used_as_a_struct": (UNUSED, "element 15 of `h`"),
    "tail_of_halves_used": (UNUSED, "element 15 of `h`"),
    "tail_written_out": (UNUSED, "byte 8 of `h`"),
    "managed_tail_used": ("unwritten-result", "element 15 of `m`, which was never written"),
    "pitched_read_flat": (UNUSED, "Use cudaMemcpy2D"),
    "pitched_filled_flat": (UNWRITTEN, "rows of 16 bytes start a pitch of 512 bytes apart", "reads"),
    "race_beside_a_harmless_access": ("race-with-host", "still be writing"),
    "write_after_a_harmless_read": ("race-with-host", "still be reading"),
    "allocated_by_value": ("null-argument", "make's own copy of the pointer, so `d` stayed"),
    "allocated_by_value_for_a_kernel": ("null-access", "so `d` stayed", "reads"),
}  # fmt: skip


@pytest.fixture(scope="module")
def slips(tmp_path_factory):
    executable = build(read_source(HERE / "slips.cu"), tmp_path_factory.mktemp("slips"))
    return lambda *arguments: run_program(executable, Settings(arguments))


def commented(word, numbers):
    return [number for number in numbers if LINES[number - 1].endswith(f"// {word}")]


def lines_of(case):
    first = next(i for i, line in enumerate(LINES) if line.startswith(f"CASE({case})"))
    last = first if not LINES[first].endswith("{") else LINES.index("}", first)
    return range(first + 1, last + 2)


@pytest.mark.parametrize("case", SLIPS)
def test_slip(slips, case):
    cause, words, *elsewhere = SLIPS[case]
    (finding,) = slips(case).findings
    own, everywhere = lines_of(case), range(1, len(LINES) + 1)
    (line,) = commented(elsewhere[0], everywhere) if elsewhere else commented("here", own)
    assert (finding.cause, finding.line) == (cause, line)
    assert words in finding.sentence()
    related = [number for word in ("made", "freed", "used") for number in commented(word, own)]
    assert set(related) <= set(finding.related_lines)


def test_every_case_is_tried():
    cases = set(re.findall(r"(?m)^CASE\((\w+)", "\n".join(LINES)))
    assert cases - SLIPS.keys() == {"sum_into_fresh_memory", "any_index"}


def test_a_size_in_bytes_is_not_called_a_count(slips):
    assert "sizeof" not in slips("one_too_far").findings[0].advice


def test_a_program_of_one_file_has_bare_line_numbers(slips):
    """Though it has global variables with constructors, which clang puts in no file."""
    assert "slips.cu" not in slips("one_too_far").findings[0].sentence()


def test_a_sum_into_fresh_memory_starts_from_zero_and_gets_a_note(slips):
    outcome = slips("sum_into_fresh_memory")
    assert (outcome.stdout, outcome.findings) == ("2", [])
    assert "`counts[3]`" in outcome.notes[0]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 3), st.integers(1, 300), st.integers(-2, 2), st.sampled_from([0, 1, 5, 4000]))
def test_just_the_indices_outside_are_found(slips, home, count, nudge, multiple):
    index = count * multiple + nudge
    findings = slips("any_index", str(home), str(count), str(index)).findings
    expected = [] if 0 <= index < count else [(OVERRUN, 4 * index)]
    assert [(each.cause, each.offset) for each in findings] == expected


def test_right_uses_get_no_finding():
    outcome, _ = programs.run(read_source(HERE / "sound.cu"), Settings())
    assert (outcome.stdout, outcome.findings, outcome.notes) == ("done\n", [], [])


def test_a_program_may_have_its_own_operator_new():
    text = """static int made;
    void* operator new(size_t size) { made++; return malloc(size); }
    void operator delete(void* p) noexcept { free(p); }
    int main() { int* volatile p = new int[2]; p[1] = 1; delete[] p; printf("%d", made); }"""
    outcome, _ = programs.run(Source(text), Settings())
    assert (outcome.stdout, outcome.findings) == ("1", [])


def findings_of_answer(*changes):
    text = RIGHT
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    failure = check(EXERCISE, Source(text)).failure
    return [each.cause for each in failure.findings] if failure else []


COPY_BACK = "cudaMemcpy(c, d_c, m * n * 4, cudaMemcpyDeviceToHost);"
WITH_A_TAIL = ("cudaMalloc(&d_c, m * n * 4)", "cudaMalloc(&d_c, m * n * 8)")
BY_WAY_OF = (
    "float* t = new float[2 * m * n]; cudaMemcpy(t, d_c, m * n * 8, cudaMemcpyDeviceToHost);"
)


@pytest.mark.parametrize(("start", "causes"), [("t", []), ("t + 1", [UNUSED])])
def test_an_answer_may_copy_back_a_tail_but_not_return_it(start, causes):
    copies = f"{BY_WAY_OF} memcpy(c, {start}, m * n * 4); delete[] t;"
    assert findings_of_answer(WITH_A_TAIL, (COPY_BACK, copies)) == causes


def test_an_answer_may_not_free_its_callers_array():
    assert findings_of_answer(("cudaFree(d_a);", "cudaFree(d_a); free((void*)a);")) == [
        "input-freed"
    ]


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.booleans(), max_size=24), st.integers(0, 7))
def test_marks_cover_whole_missing_words_and_nothing_else(missing, address):
    data, missing = np.zeros(len(missing), np.uint8), np.array(missing, bool)
    expected = np.zeros(len(missing), bool)
    for start in range(len(missing) - 3):
        if (address + start) % 4 == 0 and missing[start : start + 4].all():
            expected[start : start + 4] = True
    assert unset_marks.put_marks(data, address, missing, unset_marks.FRESH) == expected.any()
    found = unset_marks.marked_bytes(data, address, HostFacts(), holds_floats=True)
    assert np.array_equal(found, expected) if expected.any() else found is None
    assert not data[~expected].any()
