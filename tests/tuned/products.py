"""Runs products, on the simulator or on a GPU, and checks them."""

import functools

import numpy as np
import pytest

from course import tuned
from course.tuned import arrays, calls, choices, products, simulated
from course.tuned.launches import Card

DEVICES = ["numpy", pytest.param("cupy", marks=pytest.mark.gpu)]
HOPPER, TURING = Card(132, 90), Card(40, 75)


def job_of(planner):
    return calls.Job(lambda a, b, c, card: planner(products.arranged(a, b, c), card))


def planned_by(planner):
    """A function like `tuned.gemm`, whose plan comes from `planner(product, card)`."""
    job = job_of(planner)
    return lambda a, b, c=None, alpha=1, beta=0: calls.multiply(job, a, b, c, alpha, beta)


def with_tiling(tiling, slices=1):
    return planned_by(lambda product, _: products.tiled(product, tiling, slices))


def on_tensor_cores(tiling=None):
    """Whether or not that pays. Without a tiling, it takes the card's best."""

    def planner(product, card):
        best = choices.best_tensor(product.problem, card).tiling
        return products.on_tensor_cores(product, tiling or best)

    return planned_by(planner)


PRODUCTS = {f"rung {r}": functools.partial(tuned.gemm, rung=r) for r in range(1, 7)}
PRODUCTS["tensor"] = on_tensor_cores()


def plan_of(job, a, b, c, card=simulated.CARD):
    layouts = [arrays.Layout(each.shape, each.strides, each.dtype) for each in (a, b, c)]
    return calls.plan_for(job, layouts, card)


def on_host(array):
    return array if isinstance(array, np.ndarray) else array.get()


def embedded(xp, values, order, gap):
    """`values` as a view, in memory that is otherwise NaN."""
    flip = (lambda x: x.swapaxes(-1, -2)) if order == "F" else (lambda x: x)
    *outer, length = flip(values).shape
    whole = xp.full((*outer, length + gap), np.nan, values.dtype)
    view = flip(whole[..., gap // 2 : gap // 2 + length])
    view[...] = xp.asarray(values)
    return view, whole


def check(function, library, shape, scalars=(1, 0), orders="CCC", gap=0, dtype="f4"):
    xp, rng, (*batch, m, n, k) = pytest.importorskip(library), np.random.default_rng(0), shape
    a, b, c = (rng.normal(size=s).astype(dtype) for s in [(*batch, m, k), (k, n), (*batch, m, n)])
    alpha, beta = scalars
    exact = alpha * (a.astype("f8") @ b) + beta * c.astype("f8")
    bound = (k + 8) * np.finfo(dtype).eps * (abs(alpha) * (abs(a) @ abs(b)) + abs(beta * c))
    unread = [a if alpha else a * np.nan, b, c if beta else c * np.nan]
    (a, _), (b, _), (c, whole) = map(embedded, [xp] * 3, unread, orders, [gap] * 3)

    assert function(a, b, c, alpha, beta) is c
    assert (abs(on_host(c) - exact) <= bound).all()
    assert np.isnan(on_host(whole)).sum() == whole.size - c.size


def badly_scaled(kind, size, k):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(size, k)), rng.normal(size=(k, size))

    def scales(decades, *shape):
        return 10 ** rng.uniform(-decades, decades, shape)

    inner = scales(15, k)
    a, b = {
        "normal": (a, b),
        "positive": (abs(a), abs(b)),
        "tiny and huge": (a * 1e-36, b * 1e30),
        "rows and columns": (a * scales(15, size, 1), b * scales(15, size)),
        "elements": (a * scales(3, size, k), b * scales(3, k, size)),
        "wild elements": (a * scales(15, size, k), b * scales(15, k, size)),
        "along k": (a * inner, b / inner[:, None]),
    }[kind]
    return a.astype("f4"), b.astype("f4")
