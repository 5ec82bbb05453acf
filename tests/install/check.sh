#!/usr/bin/env bash
# Installs this build, moves the installation, and uses it as a program and as a CMake package.
# Usage: check.sh BUILD_FOLDER HAS_CPU HAS_REMOTE [OPTIONS FOR THE CONSUMER'S CMAKE...]
set -euo pipefail
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
build=$1 has_cpu=$2 has_remote=$3

cmake --install "$build" --prefix "$scratch/installed"
prefix="$scratch/moved here"
mv "$scratch/installed" "$prefix"
# The build tree still exists, so a path into it would go unnoticed below.
expect "$(ldd "$prefix/bin/hone")" "=> $prefix/"
if grep -rF --include='*.cmake' --include='*.pc' -e "$build" -e "${here%/tests/install}" "$prefix"; then
  echo "FAILED: the package names the source or the build folder"
  exit 1
fi
build_consumer -DCMAKE_PREFIX_PATH="$prefix" "${@:4}"

if [[ $has_cpu != 1 && ! -e /dev/nvidiactl ]]; then
  echo "skipped: no kernel can run without a GPU or the CPU back end"
  exit 77
fi
check_tool "$prefix/bin/hone"
check_consumer
check_c "$prefix"
if [[ $has_remote != 1 ]] || ! command -v redis-server >/dev/null; then
  echo "skipped the remote cache, which needs HONE_REMOTE_CACHE and redis-server"
  exit
fi
check_remote "$prefix/bin/hone"
rm -r "$HONE_CACHE_DIR" "$(find "$prefix" -name hone-remote)"
expect "$(HONE_REMOTE=redis://127.0.0.1:1 HONE_SECRET=shared build/consumer 2>&1)" 'hone-remote: it is missing' '3 5 7'
