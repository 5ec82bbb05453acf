#!/usr/bin/env bash
# Installs this build, moves the installation, and uses it as a program and as a CMake package.
# Usage: check.sh BUILD_FOLDER HAS_CPU [OPTIONS FOR THE CONSUMER'S CMAKE...]
set -euo pipefail
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
build=$1 has_cpu=$2

cmake --install "$build" --prefix "$scratch/installed"
prefix="$scratch/moved here"
mv "$scratch/installed" "$prefix"
# The build tree still exists, so a path into it would go unnoticed below.
expect "$(ldd "$prefix/bin/hone")" "=> $prefix/"
if grep -rF --include='*.cmake' -e "$build" -e "${here%/tests/install}" "$prefix"; then
  echo "FAILED: the package names the source or the build folder"
  exit 1
fi
build_consumer -DCMAKE_PREFIX_PATH="$prefix" "${@:3}"

if [[ $has_cpu != 1 && ! -e /dev/nvidiactl ]]; then
  echo "skipped: no kernel can run without a GPU or the CPU back end"
  exit 77
fi
check_tool "$prefix/bin/hone"
check_consumer
