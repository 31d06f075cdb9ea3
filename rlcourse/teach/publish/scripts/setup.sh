#!/usr/bin/env bash
# Gradescope runs this once, as root, to build its image. uv supplies the course's own Python.
set -euo pipefail
cd "$(dirname "$0")"
[ -d package ] || cd /autograder/source
apt-get update
apt-get install --yes python3-venv libseccomp2
python3 -m venv ../uv
../uv/bin/pip install uv
../uv/bin/uv venv --python "$(cat python-version)" ../env
../uv/bin/uv pip install --python ../env/bin/python --compile-bytecode \
    --constraint constraints.txt ./package
