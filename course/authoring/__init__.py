"""All that a pack of lessons may use, with `diagnoses` and `course.blas`. docs/authors.md describes it."""

from course.authoring.budgets import CALL_ALONE, NO_LEAK, ONE_CALL, forbid
from course.authoring.inputs import (
    BLAS_LONG,
    JUST_LONG,
    LONG,
    MIDDLING,
    ORDER_NAMES,
    SHORT,
    TINY,
    WARP,
    ceil_div,
    draw,
    drawn_shapes,
    drawn_sizes,
    label,
    matrix,
)
from course.authoring.loading import built_in_exercise, built_in_lesson
from course.authoring.mistakes import (
    finds,
    gives,
    is_right,
    is_right_but_over_budget,
    lone_call,
    operands_of,
    overspends,
    underspends,
)
from course.authoring.products import MATMUL, Product, places
from course.authoring.simple import simple_exercise
from course.blas.call import Operand
from course.checking.compare import Cell, cells, matches, output_cells, product, wrong_outputs
from course.checking.exercise import (
    RESULT,
    Budget,
    Case,
    Exercise,
    Expected,
    Lesson,
    Misconception,
    Trial,
)
from course.device.arrays import unwritten
from course.device.launch import MAX_THREADS

__all__ = [
    "BLAS_LONG",
    "CALL_ALONE",
    "JUST_LONG",
    "LONG",
    "MATMUL",
    "MAX_THREADS",
    "MIDDLING",
    "NO_LEAK",
    "ONE_CALL",
    "ORDER_NAMES",
    "RESULT",
    "SHORT",
    "TINY",
    "WARP",
    "Budget",
    "Case",
    "Cell",
    "Exercise",
    "Expected",
    "Lesson",
    "Misconception",
    "Operand",
    "Product",
    "Trial",
    "built_in_exercise",
    "built_in_lesson",
    "ceil_div",
    "cells",
    "draw",
    "drawn_shapes",
    "drawn_sizes",
    "finds",
    "forbid",
    "gives",
    "is_right",
    "is_right_but_over_budget",
    "label",
    "lone_call",
    "matches",
    "matrix",
    "operands_of",
    "output_cells",
    "overspends",
    "places",
    "product",
    "simple_exercise",
    "underspends",
    "unwritten",
    "wrong_outputs",
]
