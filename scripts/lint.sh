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

# The sources that this configuration compiles, without generated ones; the largest first, so that
# no core is left alone with one at the end.
translation_units() {
  local file
  project_files '\.cpp$' | while IFS= read -r file; do
    if grep -qF "\"file\": \"${root:?}/$file\"" "${build:?}/compile_commands.json"; then echo "$file"; fi
  done | xargs -r -d '\n' ls -S
}

# Version 22 skips system headers, which take most of 19's time, and has more checks. Not every release has it.
tidy() {
  local program=(clang-tidy-19)
  if apt_install clang-tidy-22; then
    # doctest's macros use __COUNTER__, which it calls an extension.
    program=(clang-tidy-22 --extra-arg=-Wno-c2y-extensions)
  else
    say "going on with clang-tidy 19, which is slower and may find less than CI does"
    apt_install clang-tidy-19 || return
  fi
  # Each file's findings are printed in one piece, without the count of those in system headers.
  # shellcheck disable=SC2016 # The inner shell expands these.
  printf '%s\n' "$@" | xargs -d '\n' -n 1 -P "${jobs:?}" bash -c '
    findings=$("$0" "$@" 2>&1) && exit
    grep -v "warnings\? generated\.$" <<<"$findings"
    exit 1' "${program[@]}" -p "$build" --quiet
}

# check NAME FILES COMMAND...: runs the command on the files, which are lines, unless there are none.
check() {
  [[ -n $2 ]] || return 0
  local files
  mapfile -t files <<<"$2"
  say "$1: ${#files[@]} files"
  "${@:3}" "${files[@]}" || failed+=("$1")
}

lint() {
  cd "$root" || exit
  local failed=() python units
  python=$(project_files '\.pyi?$')
  units=$(translation_units)
  [[ -n $units ]] || die "build/compile_commands.json names none of the sources; remove build/ and try again"
  check clang-format "$(project_files '\.(h|hpp|c|cpp|cu|cuh)$')" clang-format-19 --dry-run -Werror
  check shellcheck "$(project_files '^dev$|^\.ci/run$|\.sh$')" shellcheck
  check ruff "$python" python_tool ruff check --no-cache
  check "ruff format" "$python" python_tool ruff format --check --no-cache
  check mypy "$(grep -v '^tests/' <<<"$python" || true)" python_tool mypy --cache-dir "$build/mypy"
  check clang-tidy "$units" tidy
  ((${#failed[@]} == 0)) || die "lint failed: ${failed[*]}"
  say "lint passed"
}
