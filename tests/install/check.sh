#!/usr/bin/env bash
# Installs hone, moves the installation, and uses it as a program and as a CMake package.
# Usage: check.sh CMAKE BUILD_FOLDER HAS_CPU [OPTIONS FOR THE CONSUMER'S CMAKE...]
set -euo pipefail

cmake=$1 build=$2 has_cpu=$3
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset DESTDIR LD_LIBRARY_PATH "${!HONE_@}"
export HONE_CACHE_DIR=$scratch/cache

# expect TEXT PART...
expect() {
  local part
  for part in "${@:2}"; do
    if [[ $1 != *"$part"* ]]; then
      echo "FAILED: '$part' is not in: $1"
      exit 1
    fi
  done
}

"$cmake" --install "$build" --prefix "$scratch/installed"
prefix="$scratch/moved here"
mv "$scratch/installed" "$prefix"
# The build tree still exists, so a path into it would go unnoticed below.
expect "$(ldd "$prefix/bin/hone")" "=> $prefix/"
if grep -rF --include='*.cmake' -e "$build" -e "${here%/tests/install}" "$prefix"; then
  echo "FAILED: the package names the source or the build folder"
  exit 1
fi

cp -r "$here/consumer" "$scratch/project"
cd "$scratch/project"
"$cmake" -S . -B build -DCMAKE_PREFIX_PATH="$prefix" "${@:4}"
"$cmake" --build build

if [[ $has_cpu != 1 && ! -e /dev/nvidiactl ]]; then
  echo "skipped: no kernel can run without a GPU or the CPU back end"
  exit 77
fi

run() { "$prefix/bin/hone" run scale.cu scale n=6 --json "$@"; }
input=$here/../unit/cli/fixtures/f32.npy
expect "$(run x=@"$input" factor=2 --save x=doubled.npy)" '"compiles": 2,' '"trials": 2,'
expect "$(od -An -v -t f4 -j 128 doubled.npy | xargs)" '0 2 4 6 8 10'
expect "$(run x=@doubled.npy factor=0.5 --save x=again.npy)" '"compiles": 0,' '"trials": 0,'
cmp "$input" again.npy

expect "$(build/consumer)" '2 4 6 after 2 trials'
