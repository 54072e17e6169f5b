"""Where the notebooks, kernels and solutions are: inside an installed package, or beside a checkout's."""

import os
from pathlib import Path

DISTRIBUTION = "cuda-matmul-course"
PACKAGE = Path(__file__).parents[1]
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
FIRST_PAGE = "0-start-here"
NOTEBOOKS, KERNELS, SOLUTIONS = ROOT / "notebooks", ROOT / "kernels", ROOT / "solutions"
DECLARATIONS, NEW_PACK = PACKAGE / "lessons", PACKAGE / "authoring" / "new_pack"
DIAGNOSES = PACKAGE / "authoring" / "diagnoses"
LEFT_OUT = (
    "This installation is from a class's release, which leaves that out. Install the whole course, "
    "as docs/install.md describes."
)


def files_in(folder: Path) -> list[Path]:
    """Without what editors and Python leave behind."""
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        found += [Path(parent, name) for name in files if not name.startswith(".")]
    return sorted(path for path in found if not path.name.endswith("~"))


def tool_files() -> list[Path]:
    """The package, less its lessons and their answers."""
    content = (DECLARATIONS, NEW_PACK, PACKAGE / "bundled")
    return [path for path in files_in(PACKAGE) if not any(map(path.is_relative_to, content))]
