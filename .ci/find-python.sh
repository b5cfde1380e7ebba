#!/usr/bin/env bash
# Prints the path of Python 3.12 or later, which scikit-learn 1.10 needs. If the PATH has none,
# installs one from conda-forge into the directory $1.
set -euo pipefail
prefix=$1

for python in python3 python3.{14,13,12} "$prefix/bin/python3"; do
    if "$python" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
        command -v "$python"
        exit
    fi
done

if ! command -v micromamba >/dev/null; then
    echo "The tests on scikit-learn 1.10 need Python 3.12 or later, with venv." >&2
    echo "Put it on the PATH as python3 or python3.N, or install micromamba to download it." >&2
    exit 1
fi
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    python=3.13 >&2
echo "$prefix/bin/python3"
