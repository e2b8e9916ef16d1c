#!/usr/bin/env bash
# Builds each release's examples and manual snippets against today's headers and engine, and runs them.
# Usage: check.sh BUILD_FOLDER EMPTY_FOLDER, where the first has wavefold-tests and wavefold-examples built.
#
# A release's folder holds copies, since a checkout may have no history. They end in .txt so that no tool rewrites them.
# It holds only the files that are new or changed since the release before it.
set -euo pipefail
build=$(realpath "$1") work=$(realpath "$2")
cd "$(dirname "$0")/../.."
flags=(-std=c++20 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -Iinclude -DWAVEFOLD_SEPARATE_COMPILATION)
libraries=("$build/libwavefold_engine.a" "$build/libwavefold_volk.a" -lOpenCL)
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# Whether examples/ still has this file and the headers beside it that it includes, byte for byte.
is_still_an_example() { # NAME
  local header
  cmp -s "$work/$1" "examples/$1" || return 1
  while read -r header; do
    is_still_an_example "$header" || return 1
  done < <(sed -n 's/^#include "\(.*\)"/\1/p' "$work/$1")
}

build_and_run() { # NAME
  local program=$work/$1 compiler=g++ own=() launcher=()
  case $1 in
  mpi_*) compiler=mpicxx own=(-DOMPI_SKIP_MPICXX) launcher=(mpirun --oversubscribe -n 2) ;;
  *_test) own=(-Itests tests/support/main.cpp "$build/tests/libwavefold_test_support.a" -lmpfr -lgmp) ;;
  esac
  if is_still_an_example "$1.cpp"; then
    program=$build/bin/$1 # The same source has been built with the same warnings and the same engine.
  else
    $compiler "${flags[@]}" "$program.cpp" "${own[@]}" "${libraries[@]}" -o "$program" || return 1
  fi
  "${launcher[@]}" "$program" 2>&1 | sed 's/^/  /'
}

passed=0 failed=0
for release in $(printf '%s\n' tests/released/*/ | sort -V); do
  for copy in "$release"*.txt; do cp "$copy" "$work/$(basename "$copy" .txt)"; done
  for copy in "$release"*.cpp.txt; do
    echo "$copy"
    if build_and_run "$(basename "$copy" .cpp.txt)"; then ((++passed)); else ((++failed)) && echo "FAILED: $copy"; fi
  done
done
echo "$passed passed, $failed failed"
[ "$failed" = 0 ]
