# shellcheck shell=bash
# Part of ./dev: builds a target of tests/fuzz with libFuzzer, ASan and UBSan, and runs it.

# fuzz NAME [SECONDS]
fuzz() {
  local folder=${build:?}/fuzz/$1 seed
  cd "${root:?}" || exit
  mkdir -p "$folder/corpus"
  clang++-19 -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    -I. -Itests -Iengine/include -Ifrontend/types/include "tests/fuzz/$1.cpp" \
    cache/{bundle,digest,entry,payloads}.cpp engine/stored/stored.cpp engine/cli/cache/machine_code.cpp \
    -lfmt -o "$folder/fuzzer"
  # The targets add the checksum themselves.
  for seed in tests/cli/version1/all.bundle tests/cli/version1/cache/*/*.hone; do
    head -c -16 "$seed" >"$folder/corpus/${seed##*/}"
  done
  "$folder/fuzzer" -max_total_time="${2:-60}" -artifact_prefix="$folder/" "$folder/corpus"
}
