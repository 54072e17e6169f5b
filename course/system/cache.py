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
    """Of the tool's own code. A pack has a fingerprint of its own."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in material.tool_files())).digest()
