"""Times everything that a user waits for."""

import argparse
import importlib

USUAL = [
    "first_run",
    "commands",
    "checks",
    "debugger",
    "estimates",
    "lessons",
    "profiler",
    "programs",
    "scaling",
    "simulator",
    "site",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=[*USUAL, "grading"], default=USUAL)
for part in parser.parse_args().only:
    print(f"\n== {part}", flush=True)
    importlib.import_module(f"benchmarks.{part}").main()
