#!/usr/bin/env bash
# `./dev test --packages`: each way to install hone, from a copy of the sources. The copy and its build are gone
# before what they made is used.
set -euo pipefail
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
root=${here%/tests/install}
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1 CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
exec > >(grep --line-buffered -v '^\[ *[0-9]*%\]\|^-- ')

# The four builds compile the same files as `./dev test`. With its flags, and each in the folder `build` of its
# sources, they have the same commands and relative paths too, so that ccache serves them all from its objects.
export CMAKE_GENERATOR=Ninja NINJA_STATUS='[%p] ' SKBUILD_BUILD_DIR=build TMPDIR=$scratch
# The wheel downloads libvalkey from inside pip's build environment, and the other builds use its copy.
options=(-DHONE_WERROR=ON -DHONE_DOWNLOAD_DIR="$scratch/downloads")
export CMAKE_ARGS=${options[*]}
export CC=cc CXX=c++ CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$scratch CCACHE_STATSLOG=$scratch/ccache.log
copy=$scratch/copy

# With the changes that are not yet committed.
git init --quiet --initial-branch main "$scratch/origin"
git -C "$root" ls-files -z --cached --others --exclude-standard |
  tar -C "$root" --null --ignore-failed-read -T - -c | tar -C "$scratch/origin" -x
git -C "$scratch/origin" add --all
git -C "$scratch/origin" -c user.name=test -c user.email=test@localhost commit --quiet -m "All the sources"

# check_python ENVIRONMENT
check_python() {
  cd "$scratch"
  rm -rf "$copy"
  check_tool "$1/bin/hone"
  check_remote "$1/bin/hone"
  "$1/bin/python" "$here/readme.py" "$root/README.md" python
}

echo "== A wheel"
git clone --quiet "$scratch/origin" "$copy"
"$root/dev" wheel "$scratch/wheels" "$copy"
# The wheel suits the interpreter that made it, which need not be today's python3.
python=${PYTHON:-$root/.deps/python/bin/python}
"$python" -m venv "$scratch/of wheel"
"$scratch/of wheel/bin/python" -m pip install "$(echo "$scratch"/wheels/*.whl)[cu13]"
check_python "$scratch/of wheel"
if [[ -e $root/build/tests/driver/libcuda.so.1 ]]; then
  # NVIDIA's packages must come before this machine's toolkit, if it has one.
  expect "$(env -u CUDA_HOME -u CUDA_PATH LD_LIBRARY_PATH="$root/build/tests/driver" "$scratch/of wheel/bin/python" -c '
import hone, subprocess, os
kernel = hone.load(hone.Source("k.cu", "#include <cooperative_groups.h>\n__global__ void k(__nv_bfloat16* x) {}"), "k")
kernel.on("cuda").grid(1).block(1).prepare(None)
for child in subprocess.check_output(f"cat /proc/{os.getpid()}/task/*/children", shell=True).split():
    os.system(f"grep -s nvrtc /proc/{int(child)}/maps")')" "of wheel/lib/python3" site-packages/nvidia/cu13/lib/libnvrtc
fi

echo "== pip install git+file://"
"$python" -m venv "$scratch/of git"
"$scratch/of git/bin/python" -m pip install "git+file://$scratch/origin"
check_python "$scratch/of git"

echo "== cmake --install, and a .deb"
git clone --quiet "$scratch/origin" "$copy"
cmake -S "$copy" -B "$copy/build" -DHONE_TESTS=OFF "${options[@]}"
cmake --build "$copy/build"
cmake --install "$copy/build" --prefix "$scratch/installed"
cpack --config "$copy/build/CPackConfig.cmake" -B "$scratch/debs"
rm -rf "$copy"
expect "$(dpkg-deb --field "$scratch"/debs/*.deb Depends)" libclang-cpp19 libtbb12 libsodium libssl3
apt-get install --simulate "$scratch"/debs/*.deb >/dev/null
dpkg-deb --extract "$scratch"/debs/*.deb "$scratch/unpacked"
for prefix in "$scratch/installed" "$scratch/unpacked/usr"; do
  check_tool "$prefix/bin/hone"
  check_remote "$prefix/bin/hone"
  build_consumer -DCMAKE_PREFIX_PATH="$prefix"
  check_consumer
  check_c "$prefix"
  cd "$scratch"
done

echo "== FetchContent, with Make"
build_consumer -G 'Unix Makefiles' -DHONE_URL="file://$scratch/origin" -DCMAKE_BUILD_TYPE=Release "${options[@]}" \
  -DCMAKE_CXX_COMPILER_LAUNCHER="$here/ccache_in.sh;$scratch/project/build/_deps/hone-src/build"
check_consumer
check_remote build/_deps/hone-src/build/bin/hone
ccache --show-log-stats
echo "Every way to install works."
