#!/usr/bin/env bash
# Installs the build of the given program, and builds the manual's C example against it in both ways.
set -euo pipefail
build=$(dirname "$1")
if grep -q '^FOURFOLD_SANITIZE:BOOL=ON' "$build/CMakeCache.txt"; then
  echo "skipped: this library needs the sanitizers in its caller"
  exit 77
fi
page=$(realpath "$(dirname "$0")/../../docs/c.md")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

block() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$page"; }
block c >example.c
block cmake >CMakeLists.txt
cmake --install "$build" --prefix "$work/prefix" >/dev/null
library=$(find "$work/prefix" -name libfourfold.so.1)

read -ra flags < <(PKG_CONFIG_PATH=${library%/*}/pkgconfig pkg-config --cflags --libs fourfold)
"${CC:-cc}" -std=c99 -Wall -Wextra -Wpedantic -Werror example.c "${flags[@]}" -o example
diff <(LD_LIBRARY_PATH=${library%/*} ./example) <(block text)

# A machine that has Ninja need not have make.
generator=$(sed -n 's/^CMAKE_GENERATOR:INTERNAL=//p' "$build/CMakeCache.txt")
cmake -B made -G "$generator" -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build made >/dev/null
diff <(made/example) <(block text)

nm -D --defined-only "$library" | awk '$3 !~ /^fourfold_/ { print "exported:", $3; bad = 1 } END { exit bad }'
