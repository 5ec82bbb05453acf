#!/usr/bin/env bash
# ccache_in.sh FOLDER COMPILER ARGS...: runs ccache in FOLDER, so that it sees the paths of a build made from there.
set -euo pipefail
arguments=()
previous=
for argument in "${@:2}"; do
  if [[ $previous == -o || $previous == -MF ]]; then argument=$PWD/$argument; fi
  arguments+=("$argument")
  previous=$argument
done
cd "$1"
exec ccache "${arguments[@]}"
