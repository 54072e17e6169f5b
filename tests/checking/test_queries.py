"""Authors ask for findings with plain strings, and a misspelt one is refused."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.authoring import RESULT, Case, Expected, Misconception, Trial, finds
from course.authoring.diagnoses.common import UNSET_VARIABLE
from course.checking.check import check
from course.cuda.source import Source
from course.device.findings import Action, Cause, Finding, Kind, Space
from course.errors import PackError
from tests.built_in import COURSE

MISSPELT = [
    ("rase", {}, "'race'"),
    ("race", {"spcae": "shared"}, "'space'"),
    ("race", {"message": "Thread 0"}, "'cause'"),
    ("race", {"space": "share"}, "'shared'"),
    ("race", {"action": "read"}, "'reads'"),
    ("race", {"other_action": "write"}, "'writes'"),
    ("race", {"cause": "trap"}, "'race-in-block'"),
    ("pointer-space", {"entry": "1"}, "int"),
]


def trial_with(*findings):
    return Trial(Case("one", {}, {RESULT: Expected(1)}), {}, list(findings))


@pytest.mark.parametrize(("kind", "details", "offered"), MISSPELT)
def test_misspelling_is_refused_at_once(kind, details, offered):
    with pytest.raises(ValueError, match=offered):
        finds("name", "title", "explanation", kind, **details)
    with pytest.raises(ValueError, match=offered):
        trial_with().found(kind, **details)


def test_strict_check_shows_a_misspelling_inside_a_diagnosis():
    idea = Misconception("name", "title", "explanation", lambda trial: trial.found("rase"))
    exercise = replace(COURSE.find("tiled-count"), misconceptions=[idea])
    with pytest.raises(PackError, match="'rase' is not a kind"):
        check(exercise, Source("def step_count(m, n, k, tile): return -1"), strict=True)


@given(
    st.sampled_from(Cause), st.sampled_from(Kind), st.sampled_from(Space), st.sampled_from(Space)
)
def test_plain_strings_match_just_their_own_members(cause, kind, space, asked):
    trial = trial_with(Finding(cause, "cell", 1, "", space=space, action=Action.READS))
    assert trial.found(kind.value) == (kind is cause.kind)
    idea = finds(
        "name",
        "title",
        "explanation",
        cause.kind.value,
        cause=cause.value,
        space=asked.value,
        action="reads",
    )
    assert idea.shows_in(trial) == (asked is space)


def test_only_an_unset_variable_is_diagnosed_as_one():
    trials = {cause: trial_with(Finding(cause, "cell", 1, "")) for cause in Cause}
    matched = [cause for cause, trial in trials.items() if UNSET_VARIABLE.shows_in(trial)]
    assert matched == [Cause.UNSET_VARIABLE]
