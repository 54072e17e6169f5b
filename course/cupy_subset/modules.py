"""Makes `import cupy` give the subset."""

import contextlib
import functools
import importlib
import importlib.abc
import importlib.machinery
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from course.cupy_subset.link import LINK
from course.cupy_subset.names import OFFERED

PACKAGES = ("cupy", "cupyx", "cupy_backends")
PARTS = "creation cublas indexing lifted products profiler random raw solvers ufuncs"
FROM_NUMPY = """
bool_ complex64 complex128 complexfloating double dtype e finfo float16 float32 float64 floating generic
get_printoptions half iinfo inf int8 int16 int32 int64 int_ integer intp isscalar issubdtype nan newaxis
number pi printoptions promote_types set_printoptions single uint8 uint16 uint32 uint64
"""
IMITATED_VERSION = "14.2.0"
ANNOUNCEMENT = (
    "There is no GPU to use, so `cupy` is the course's subset of CuPy, which runs on the simulator. "
    "docs/cupy.md lists what it has."
)


@functools.cache
def contents() -> dict[str, Any]:
    import numpy as np

    for part in PARTS.split():
        importlib.import_module(f"course.cupy_subset.{part}")
    from_numpy = {f"cupy.{name}": getattr(np, name) for name in FROM_NUMPY.split()}
    return OFFERED | from_numpy | {"cupy.__version__": f"{IMITATED_VERSION}+course"}


def is_module(name: str) -> bool:
    return any(each.startswith(f"{name}.") for each in contents())


class SubsetModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        from course.cupy_subset.errors import lacking

        if is_module(full_name := f"{self.__name__}.{name}"):
            return importlib.import_module(full_name)
        raise lacking(f"`{full_name}`")


def is_subset(module: object) -> bool:
    return isinstance(module, SubsetModule)


class Loaded(importlib.abc.Loader):
    """Hands over a module that trying the real CuPy has loaded, so that it does not run twice."""

    def __init__(self, module: ModuleType) -> None:
        self.module = module

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = self.module


class Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, connect: Callable[[], Callable[..., Any]], spares_real_cupy: bool) -> None:
        self.connect, self.spares_real_cupy = connect, spares_real_cupy
        self.is_trying_real_cupy = False

    def real_cupy_works(self) -> bool:
        """A broken installation fails in many ways, and must leave nothing behind."""
        self.is_trying_real_cupy = True
        try:
            with contextlib.suppress(Exception):
                if importlib.import_module("cupy").cuda.runtime.getDeviceCount():
                    return True
        finally:
            self.is_trying_real_cupy = False
        for name in [name for name in sys.modules if name.partition(".")[0] in PACKAGES]:
            del sys.modules[name]
        return False

    @functools.cached_property
    def stands_in(self) -> bool:
        return not (self.spares_real_cupy and self.real_cupy_works())

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name.partition(".")[0] not in PACKAGES or self.is_trying_real_cupy:
            return None
        was_loaded = name in sys.modules
        if not self.stands_in:
            if was_loaded or name not in sys.modules:
                return None
            return importlib.machinery.ModuleSpec(name, Loaded(sys.modules.pop(name)))
        if not is_module(name):
            from course.cupy_subset.errors import lacking

            raise ImportError(str(lacking(f"`{name}`")))
        return importlib.machinery.ModuleSpec(name, self, is_package=True)

    def create_module(self, spec: Any) -> ModuleType:
        return SubsetModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "cupy":
            LINK.ask = self.connect()
            LINK.ask("say", ANNOUNCEMENT)
        else:
            importlib.import_module("cupy")
        for full_name, value in contents().items():
            home, _, name = full_name.rpartition(".")
            if home == module.__name__:
                setattr(module, name, value)


def offer(connect: Callable[[], Callable[..., Any]], spares_real_cupy: bool = True) -> None:
    """Nothing is loaded until CuPy is imported. `connect` then gives the way to the simulator."""
    if not any(isinstance(each, Importer) for each in sys.meta_path):
        sys.meta_path.insert(0, Importer(connect, spares_real_cupy))
