# shellcheck shell=bash
# Part of ./dev: finds what is missing and installs it. Packages are known by the files that they
# bring, so that one installed in another way counts too.

deps=${root:?}/.deps
cuda_wheels_root=$deps/cuda/nvidia/cu13

build_packages=(g++ cmake ninja-build libfmt-dev nlohmann-json3-dev libxxhash-dev libcli11-dev doctest-dev
  libssl-dev libsodium-dev libutfcpp-dev python3 python3-pip)
cpu_packages=(llvm-19-dev libclang-19-dev libclang-cpp19-dev libclang-common-19-dev libtbb-dev zlib1g-dev libzstd-dev)
# shellcheck disable=SC2034 # ./dev and its other parts use these.
{
  test_packages=(ccache redis-server openssl gdb cargo pkg-config libdlpack-dev)
  packaging_packages=(git make pkg-config dpkg-dev file python3-dev python3-venv)
  sanitizer_packages=(clang-19 libclang-rt-19-dev)
  lint_packages=(clang-format-19 shellcheck node-typescript ocl-icd-opencl-dev cargo rustfmt rust-clippy pkg-config libdlpack-dev)
  python_test_packages=(nanobind numpy ml_dtypes pytest)
  python_wheel_packages=(auditwheel patchelf)
}

has() { command -v "$1" >/dev/null; }
has_header() { [[ -e /usr/include/$1 || -e /usr/local/include/$1 ]]; }
# The second is how WSL shows a GPU.
has_gpu() { [[ -e /dev/nvidiactl || -e /usr/lib/wsl/lib/libcuda.so.1 ]]; }

is_installed() {
  local llvm=/usr/lib/llvm-19
  case $1 in
    ninja-build) has ninja ;;
    libfmt-dev) has_header fmt/format.h ;;
    nlohmann-json3-dev) has_header nlohmann/json.hpp ;;
    libxxhash-dev) has_header xxhash.h ;;
    libssl-dev) has_header openssl/ssl.h ;;
    libsodium-dev) has_header sodium.h ;;
    libutfcpp-dev) has_header utf8cpp/utf8.h ;;
    libclang-rt-19-dev) compgen -G "$llvm/lib/clang/19/lib/*/libclang_rt.fuzzer*" >/dev/null ;;
    libcli11-dev) has_header CLI/CLI.hpp ;;
    doctest-dev) has_header doctest/doctest.h ;;
    libtbb-dev) has_header oneapi/tbb.h ;;
    zlib1g-dev) has_header zlib.h ;;
    libzstd-dev) has_header zstd.h ;;
    ocl-icd-opencl-dev) has_header CL/cl.h && compgen -G '/usr/lib*/*/libOpenCL.so' >/dev/null ;;
    pocl-opencl-icd) [[ -e /etc/OpenCL/vendors/pocl.icd ]] ;;
    llvm-19-dev) [[ -e $llvm/lib/cmake/llvm/LLVMConfig.cmake ]] ;;
    libclang-19-dev) [[ -e $llvm/include/clang/Basic/Version.h ]] ;;
    libclang-cpp19-dev) [[ -e $llvm/lib/libclang-cpp.so ]] ;;
    libclang-common-19-dev) [[ -e $llvm/lib/clang/19/include/stddef.h ]] ;;
    python3-pip) python3 -c 'import pip' 2>/dev/null ;;
    python3-venv) python3 -c 'import ensurepip' 2>/dev/null ;;
    python3-dev) python3 -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ;;
    node-typescript) has tsc ;;
    libdlpack-dev) has_header dlpack/dlpack.h ;;
    # rustup has a command of each name, whether or not it has a toolchain or the component.
    cargo) cargo --version &>/dev/null ;;
    rustfmt) rustfmt --version &>/dev/null ;;
    rust-clippy) cargo clippy --version &>/dev/null ;;
    dpkg-dev) has dpkg-shlibdeps ;;
    *) has "$1" ;;
  esac
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# apt_install PACKAGE...: those that are missing. If it cannot, it says why and returns 1.
apt_install() {
  local package missing=()
  for package; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0

  if ! has apt-get; then
    say "install what Debian calls ${missing[*]}"
    return 1
  elif ((EUID != 0)) && ! has sudo; then
    say "there is no sudo; as root, run: apt-get install ${missing[*]}"
    return 1
  fi
  say "installing ${missing[*]}"
  if [[ -z ${apt_updated:-} ]]; then
    apt_updated=yes
    # One broken source fails the update, though the others may have all that is needed.
    as_root apt-get update -qq >&2 || true
  fi
  if ! as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=120 "${missing[@]}" >/dev/null; then
    say "apt could not install ${missing[*]}"
    if [[ ${missing[*]} == *19* ]] && ! apt-cache show llvm-19-dev &>/dev/null; then
      say "this release has no LLVM 19 (Debian 12 and Ubuntu 24.04 do); add its repository from https://apt.llvm.org"
    fi
    return 1
  fi
}

# install_packages [PACKAGE...]: what every build needs, and these.
install_packages() {
  if ! apt_install "${build_packages[@]}" "$@"; then
    # Elsewhere the files may only be in other places, which CMake knows better.
    if has apt-get || ! has cmake; then exit 1; fi
  fi
  if [[ $(cached HONE_CPU) != OFF ]] && ! apt_install "${cpu_packages[@]}"; then
    if has apt-get && ! has_gpu; then die "without a GPU, kernels can run only through LLVM 19"; fi
    say "going on; without LLVM 19 there is no CPU back end"
  fi
}

# Runs pip in an environment of the project's own.
private_pip() {
  if ! "$deps/python/bin/python" -c 'import pip' 2>/dev/null; then
    apt_install python3-venv || exit 1
    python3 -m venv --clear "$deps/python"
  fi
  "$deps/python/bin/python" -m pip --quiet --disable-pip-version-check "$@" >&2
}

# unpack_wheels FOLDER REQUIREMENT...: renamed once it is whole, so that an interrupted download is not taken for
# a toolkit.
unpack_wheels() {
  rm -rf "$1" "$1.partial"
  private_pip install --only-binary :all: --no-warn-conflicts --target "$1.partial" "${@:2}" && mv "$1.partial" "$1"
}

install_cuda_wheels() {
  [[ ! -d $cuda_wheels_root ]] || return 0
  say "there is no CUDA toolkit; installing NVIDIA's NVRTC and headers for CUDA 13.0 into .deps/"
  unpack_wheels "$deps/cuda" --no-deps nvidia-cuda-{nvrtc,runtime,crt,cccl}'==13.0.*' ||
    die "pip could not install them; install the CUDA toolkit, or set CUDAToolkit_ROOT to one"
}

# The oldest NVRTC that hone supports, and the one that the extra [cu13] brings, for tests/nvrtc.
install_nvrtc_releases() {
  local folder=$deps/nvrtc
  [[ ! -d $folder/oldest || ! -d $folder/newest ]] || return 0
  say "installing NVRTC 12.0 and the newest NVRTC 13 into .deps/"
  unpack_wheels "$folder/newest" 'cuda-toolkit[nvrtc,cudart,crt,cccl]==13.*' || die "pip could not install NVRTC 13"
  unpack_wheels "$folder/oldest" --no-deps nvidia-cuda-{nvrtc,runtime,nvcc,cccl}-cu12'==12.0.*' ||
    say "pip has no NVRTC 12.0 for this machine, so its tests are skipped"
}

# For tests/page. Ubuntu has Chromium only as a snap.
install_browser() {
  if has chromium || apt_install chromium-headless-shell; then
    python_packages playwright
  elif apt-cache show chromium-headless-shell &>/dev/null; then
    exit 1
  else
    say "going on; without Chromium the tests of the report's page are skipped"
  fi
}

# These 6 GB are not worth a second copy in the cache of pip. jax.export stores a program with flatbuffers.
install_frameworks() {
  PIP_NO_CACHE_DIR=1 python_packages torch triton numba jax flatbuffers ray
  install_nvrtc_releases
  install_browser
}

# python_packages NAME...: those that the project's environment lacks.
python_packages() {
  local name missing=()
  for name; do
    compgen -G "$deps/python/lib/python3*/site-packages/$name-*.dist-info" >/dev/null || missing+=("$name")
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]} into .deps/"
  private_pip install "${missing[@]}" || die "pip could not install ${missing[*]}"
}

# python_tool NAME [ARGS...]
python_tool() {
  python_packages "$1"
  "$deps/python/bin/python" -m "$@"
}
