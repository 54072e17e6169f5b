"""The PTX of each tuned kernel, kept on disk, since a program with many shapes needs dozens."""

import contextlib
import hashlib
import zlib

from course.cuda.compiler import headers_version, ptx_for_gpu
from course.system import cache, material
from course.tuned.launches import Kernel


def ptx_of(kernel: Kernel, architecture: int) -> str:
    """For a card of that architecture, unless the kernel has a target of its own."""
    target = kernel.target or architecture
    sources = [path.read_bytes() for path in material.files_in(material.KERNELS)]
    version = repr((kernel, target, sources, headers_version(), cache.course_version()))
    path = cache.CACHE / "tuned" / hashlib.sha256(version.encode()).hexdigest()[:32]
    with contextlib.suppress(OSError, zlib.error):  # zlib's checksum finds any damage
        return zlib.decompress(path.read_bytes()).decode()
    ptx = ptx_for_gpu(kernel.source(), target)
    cache.keep(path, zlib.compress(ptx.encode(), level=1))
    return ptx
