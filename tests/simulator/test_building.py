"""The engine's instructions are built once and kept."""

import collections
import os
import subprocess
import sys

import pytest

from course.cuda.compiler import compile_module
from course.cuda.source import Source
from course.simulator import program
from course.simulator.usual_steps import build_usual_steps, usual_steps
from tests.built_in import COURSE

BUILD_ONE = (
    "from course.simulator.program import compiled; print(compiled('jump', (), False).cache_hits)"
)


def test_the_warm_up_builds_each_step_that_several_solutions_need():
    users = collections.Counter()
    for exercise in (each for each in COURSE.exercises.values() if each.is_kernel):
        module = compile_module(Source(COURSE.solution(exercise)))
        steps = program.assemble(module, module.kernel(exercise.function).symbol).steps
        users.update({(step.name, step.types) for step in steps})
    usual = {(step.name, step.types) for step in usual_steps()}
    assert {step for step, count in users.items() if count >= 3} <= usual
    build_usual_steps()
    assert program.compiled.cache_info().currsize >= len(usual)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_built_again(tmp_path, suffix):
    def cache_hits():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return int(subprocess.check_output([sys.executable, "-c", BUILD_ONE], env=environment))

    assert cache_hits() == 0
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert [cache_hits(), cache_hits()] == [0, 1]
