# shellcheck shell=bash
# What the checks of an installation share. They work in $scratch, with none of hone's variables but a cache.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset DESTDIR LD_LIBRARY_PATH PYTHONPATH "${!HONE_@}"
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

# build_consumer [OPTIONS FOR CMAKE...]: in $scratch/project, which becomes the working directory.
build_consumer() {
  rm -rf "$scratch/project"
  cp -r "$here/consumer" "$scratch/project"
  cd "$scratch/project" || exit
  cmake -S . -B build "$@"
  cmake --build build --parallel "$(nproc)"
}

# Runs it without its kernels' files; then with a header changed, which the build must notice.
check_consumer() {
  rm -rf "$HONE_CACHE_DIR"
  mkdir hidden
  mv kernels include hidden
  expect "$(build/consumer)" '2 4 6 after 2 trials'
  mv hidden/* .
  sed -i 's/= 0/= 1/' include/bias.h
  cmake --build build --target consumer
  expect "$(build/consumer)" '3 5 7 after 2 trials'
}

# check_c PREFIX: builds the C example with CMake and no C++ compiler, and then with pkg-config, and runs both.
check_c() {
  local example=$here/../../examples/c folder flags
  rm -rf "$scratch/c" "$HONE_CACHE_DIR"
  CXX=false cmake -S "$example" -B "$scratch/c" -DCMAKE_PREFIX_PATH="$1"
  cmake --build "$scratch/c"
  expect "$("$scratch/c/example-c" "$example/row_sums.cu")" '280 of 280 sums are right after 3 trials'
  folder=$(dirname "$(find "$1" -name hone-c.pc)")
  # shellcheck disable=SC2162 # pkg-config puts a backslash before a space in a path.
  read -a flags <<<"$(PKG_CONFIG_LIBDIR=$folder pkg-config --cflags --libs hone-c)"
  cc -std=c99 "$example/main.c" "${flags[@]}" -o "$scratch/c/plain"
  expect "$(LD_LIBRARY_PATH=$folder/.. "$scratch/c/plain" "$example/row_sums.cu")" '280 of 280 sums are right after 0 trials'
  # The program must still start when a release renames libhone.so.
  expect "<$(readelf -d "$scratch/c/plain" | grep -o 'libhone[^]]*')>" '<libhone-c.so.1>'
}

# check_tool PROGRAM
check_tool() {
  local input=$here/../unit/cli/fixtures/f32.npy
  local run=("$1" run "$here/consumer/kernels/scale.cu" scale -I "$here/consumer/include" n=6 --json)
  rm -rf "$HONE_CACHE_DIR"
  expect "$("${run[@]}" x=@"$input" factor=2 --save x="$scratch/doubled.npy")" '"compiles": 2,' '"trials": 2,'
  expect "$(od -An -v -t f4 -j 128 "$scratch/doubled.npy" | xargs)" '0 2 4 6 8 10'
  expect "$("${run[@]}" x=@"$scratch/doubled.npy" factor=0.5 --save x="$scratch/again.npy")" '"compiles": 0,' '"trials": 0,'
  cmp "$input" "$scratch/again.npy"
}

# check_remote PROGRAM: the installation has a client of the remote cache, through which two hosts share their work.
check_remote() (
  local run=("$1" run "$here/consumer/kernels/scale.cu" scale -I "$here/consumer/include" 'x=f32[6]' factor=2 n=6 --json)
  local port
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  redis-server --bind 127.0.0.1 --port "$port" --save '' --dir "$scratch" >/dev/null &
  trap 'kill $!' EXIT
  for _ in {1..100}; do
    if redis-cli -h 127.0.0.1 -p "$port" ping &>/dev/null; then break; fi
    sleep 0.1
  done
  export HONE_REMOTE="redis://127.0.0.1:$port?timeout=20" HONE_SECRET=shared
  rm -rf "$HONE_CACHE_DIR"
  expect "$("${run[@]}")" '"compiles": 2,' '"trials": 2,'
  rm -r "$HONE_CACHE_DIR"
  expect "$("${run[@]}")" '"compiles": 0,' '"trials": 0,'
)
