"""Runs in a notebook's kernel, to show its widgets at the ends of their controls."""

import gc
import itertools
import random

import ipywidgets
from IPython.display import display

from course.views.widgets import BoxWithStill

MOST = 16  # settings of one widget


def ends(control):
    """From the least to the greatest."""
    if hasattr(control, "options"):
        return [("index", index) for index in range(len(control.options))]
    return [("value", control.min), ("value", control.max)]


def pictures_at_the_ends(explorer):
    row, picture = explorer.children
    first, *others, last = [*itertools.product(*map(ends, row.children))] * 2
    chosen = random.Random(0).sample(others, min(MOST - 2, len(others)))
    pictures, start = [], [("value", control.value) for control in row.children]
    for setting in [first, *chosen, last, start]:
        for control, (name, value) in zip(row.children, setting, strict=True):
            setattr(control, name, value)
        pictures.append(picture.value)
    return list(dict.fromkeys(pictures))


def show(pictures):
    display(BoxWithStill([*map(ipywidgets.HTML, pictures)], lambda: ("".join(pictures), "")))


def show_every_widget_at_its_ends():
    for box in [each for each in gc.get_objects() if type(each) is BoxWithStill]:
        if "course-explorer" in box._dom_classes:
            show(pictures_at_the_ends(box))
