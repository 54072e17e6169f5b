"""Where the notebooks, kernels and solutions are: inside an installed package, or beside a checkout's."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
FIRST_PAGE = "0-start-here"
NOTEBOOKS, KERNELS, SOLUTIONS = ROOT / "notebooks", ROOT / "kernels", ROOT / "solutions"
ASSIGNMENT = ROOT / "assignment.toml"  # only in a package that `course release` made
