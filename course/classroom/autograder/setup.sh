#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"

python=python3
if ! $python -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))'; then
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install -y python3.11 python3.11-venv
  python=python3.11
fi
if ! ldconfig -p | grep libseccomp.so.2 >/dev/null; then
  apt-get update
  apt-get install -y libseccomp2
fi
$python -m venv venv
venv/bin/pip install ./*.whl
export COURSE_CACHE="$PWD/cache"
venv/bin/python -P -m course.jupyter.warm_up  # builds the simulator and the C++ library once
# The runners may lack Landlock even where this builder has it.
venv/bin/python -P -c 'from course.classroom import sandbox; sandbox.prepare_jail()'
