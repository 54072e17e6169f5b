"""Where one-time builds and remembered results are kept, and what they depend on."""

import functools
import hashlib
import os
from pathlib import Path

import platformdirs

from course.system import material

CACHE = Path(os.environ.get("COURSE_CACHE") or platformdirs.user_cache_dir("cuda-matmul-course"))


@functools.cache
def course_version() -> bytes:
    files = [p for p in sorted(material.PACKAGE.rglob("*")) if p.suffix in (".py", ".h", ".c")]
    files += sorted(material.NOTEBOOKS.glob("*.ipynb"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()
