"""`course nvcc`: a compiler command for Makefiles. Its programs run on the simulator."""

import argparse
import sys

from course.cuda import nvcc, products
from course.errors import CourseError

# Makefiles look for the word "release" and the number after it.
VERSION = "course nvcc, which builds for the simulator what is written for CUDA release 13.0"


def main(options: argparse.Namespace) -> int:
    command = nvcc.parse(options.extra)
    if command.asks_version:
        print(VERSION)
        return 0
    if command.runs and command.product == nvcc.Product.PROGRAM:
        from course import cli

        return cli.main(["run", *options.extra, "--", *options.arguments])
    if not command.files:
        raise CourseError("Name a file to compile, as in `course nvcc main.cu -o main`.")
    if warnings := products.make(command):
        print(warnings, file=sys.stderr)
    return 0
