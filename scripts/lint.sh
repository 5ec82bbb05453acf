# shellcheck shell=bash
# Part of ./dev: the checks of `./dev lint`. All of them run, even after one has failed.

# The project's files whose paths match a regular expression. Git knows which are ignored.
project_files() {
  local file
  {
    git -c core.quotePath=off --git-dir=.git ls-files --cached --others --exclude-standard 2>/dev/null ||
      find . \( -path './build*' -o -path ./.deps -o -path ./.git \) -prune -o -type f -printf '%P\n'
  } | while IFS= read -r file; do
    if [[ $file =~ $1 && -f $file ]]; then echo "$file"; fi
  done
}

# Version 22 skips system headers, which take most of 19's time, and has more checks. Not every release has it.
install_tidy() {
  tidy_program=clang-tidy-22
  if ! apt_install $tidy_program; then
    say "going on with clang-tidy 19, which is slower and may find less than CI does"
    tidy_program=clang-tidy-19
    apt_install $tidy_program
  fi
}

tidy() { install_tidy && "${deps:?}/python/bin/python" -B scripts/tidy.py "${build:?}" "${jobs:?}" $tidy_program "$@"; }

# clippy MANIFEST...
clippy() {
  local manifest
  for manifest; do
    PKG_CONFIG_PATH=$build CARGO_TARGET_DIR=$build/clippy \
      cargo clippy --quiet --frozen --all-targets --manifest-path "$manifest" -- --deny warnings || return
  done
}

# check NAME FILES COMMAND...: runs the command on the files, which are lines. To find none is a failure.
check() {
  local files=()
  [[ -z $2 ]] || mapfile -t files <<<"$2"
  say "$1: ${#files[@]} files"
  { ((${#files[@]} > 0)) && "${@:3}" "${files[@]}"; } || failed+=("$1")
}

lint() {
  cd "${root:?}" || exit
  local failed=() python
  python=$(project_files '\.pyi?$')
  check clang-format "$(project_files '\.(h|hpp|c|cpp|cu|cuh)$')" clang-format-19 --dry-run -Werror
  check shellcheck "$(project_files '^dev$|^\.ci/run$|\.sh$')" shellcheck
  check ruff "$python" python_tool ruff check --no-cache
  check "ruff format" "$python" python_tool ruff format --check --no-cache
  check mypy "$(grep -v '^tests/' <<<"$python" || true)" python_tool mypy --cache-dir "$build/mypy"
  # The scripts of the report's page are joined into one, so they are checked as one.
  check tsc "$(project_files '\.js$')" tsc --allowJs --checkJs --noEmit --skipLibCheck --target es2022 \
    --noUnusedLocals --noUnusedParameters --noImplicitReturns
  say "include cycles"
  "$deps/python/bin/python" -B scripts/include_cycles.py || failed+=("include cycles")
  check rustfmt "$(project_files '\.rs$')" rustfmt --edition 2021 --check
  check clippy "$(project_files '/Cargo\.toml$')" clippy
  check clang-tidy "$(project_files '\.(c|cpp)$')" tidy
  ((${#failed[@]} == 0)) || die "lint failed: ${failed[*]}"
  say "lint passed"
}
