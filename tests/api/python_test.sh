#!/usr/bin/env bash
# Tests the Python package against the library beside the given program, with FOURFOLD_PYTHON.
set -euo pipefail
build=$(dirname "$1")
python=${FOURFOLD_PYTHON:-python3}

if ! "$python" -c 'import numpy, pytest' 2>/dev/null; then
  echo "skipped: $python lacks NumPy or pytest"
  exit 77
fi
if grep -q '^FOURFOLD_SANITIZE:BOOL=ON' "$build/CMakeCache.txt"; then
  echo "skipped: Python cannot load a library that needs the sanitizers"
  exit 77
fi
FOURFOLD_PROGRAM=$1 PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$build/python \
  "$python" -m pytest -q "$(dirname "$0")"
