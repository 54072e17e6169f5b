#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"

python=python3
if ! $python -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))'; then
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install -y python3.11 python3.11-venv libseccomp2
  python=python3.11
fi
$python -m venv venv
venv/bin/pip install ./*.whl
COURSE_CACHE="$PWD/cache" venv/bin/course doctor  # builds the simulator and the C++ library once
