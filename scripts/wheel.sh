# shellcheck shell=bash
# Part of ./dev: makes a wheel that other machines can install.

# wheel FOLDER SOURCES. $PYTHON names another interpreter to build for.
wheel() {
  local python=${PYTHON:-${deps:?}/python/bin/python} plain
  python_packages "${python_wheel_packages[@]:?}"
  plain=$(mktemp -d)
  "$python" -m pip --disable-pip-version-check wheel --no-deps --wheel-dir "$plain" "$2" >&2
  # This takes in the small libraries. LLVM and Clang are 180 MB, which a host with a GPU does not need.
  # The host's own OpenSSL gets its security updates, and knows where its roots are.
  PATH=$deps/python/bin:$PATH auditwheel repair --exclude 'libLLVM*' --exclude 'libclang-cpp*' \
    --exclude 'libssl.so*' --exclude 'libcrypto.so*' --wheel-dir "$1" "$plain"/*.whl >&2
  rm -r "$plain"
}
