# shellcheck shell=bash
# Part of ./dev: runs a target of tests/fuzz.

# seed NAME FOLDER: first inputs, from the project's own files.
seed() {
  local file
  case $1 in
    bundle | entry)
      # The targets add the checksum themselves.
      for file in tests/cli/version1/all.bundle tests/cli/version1/cache/*/*.hone; do
        head -c -16 "$file" >"$2/${file##*/}"
      done
      ;;
    declaration)
      for file in examples/*/*.cu tests/kernels/*/*.cu; do
        perl -0pe 's/(__global__ void(?: __launch_bounds__\(.*?\))?\s+)\w+/$1k/' "$file" >"$2/${file//\//-}"
      done
      ;;
    directive)
      # shellcheck disable=SC2016 # The backquotes are Markdown's.
      grep -ohE '`(tune|option|let|require|grid|tiles|block|cluster|specialize|key|output|readonly|extent|tolerance|arg|scratch|param|global|view|tensor_map) [^`]*' docs/*.md |
        tr -d '`' | split -l 1 - "$2/docs-"
      printf 'tune block_sizes[0] = 8, 16\ntune macro BODY = 1\nlet A = n / 2\narg m = x.shape[0]\ntiles n\n' >"$2/tiles"
      ;;
    expression)
      sed -nE 's/^#pragma hone (require|grid|shared|let [A-Z_]+ =) //p' examples/*/*.cu* | split -l 1 - "$2/example-"
      echo 'n > 1 ? min(ceil_div(n, m), next_pow2(x.size)) : L[1][0] + sizeof(T) * aligned(y, 16) << x.stride[-1]' >"$2/all"
      ;;
    config)
      echo '{"block_sizes": [8], "loop_orders": [[1, 0]], "indexing": ["pointer"], "reduction_loops": [null],
        "load_eviction_policies": ["first"], "range_flattens": [true], "pid_type": "xyz", "A": {"b": -1.5e3}}' >"$2/all"
      ;;
    launches) grep -h '^{"version"' docs/*.md | sed 's|kernels/||' | split -l 1 - "$2/docs-" ;;
    npy) cp tests/unit/cli/fixtures/*.npy "$2" ;;
  esac
}

# fuzz NAME [SECONDS]
fuzz() {
  local folder=${build:?}/fuzz/$1
  cd "${root:?}" || exit
  mkdir -p "$folder/corpus"
  seed "$1" "$folder/corpus"
  # Clang links libFuzzer's needs ahead of ASan's library, which must be loaded first.
  LD_PRELOAD=$(clang++-19 -print-file-name="libclang_rt.asan-$(uname -m).so") \
    "$build/bin/fuzz-$1" -max_total_time="${2:-60}" -max_len=8192 -timeout=10 -artifact_prefix="$folder/" "$folder/corpus"
}
