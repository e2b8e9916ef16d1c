#!/usr/bin/env bash
# Compiles each release's examples and manual snippets against today's headers. Usage: check.sh [COMPILER [FLAG]...]
#
# A release's folder holds copies, since a checkout may have no history. They end in .txt so that no tool rewrites them.
set -euo pipefail
cd "$(dirname "$0")/../.."
compiler=("${@:-g++}")
flags=(-std=c++20 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -Iinclude -DWAVEFOLD_SEPARATE_COMPILATION)
flags+=("-isystem$(mpicxx --showme:incdirs | cut -d ' ' -f 1)" -DOMPI_SKIP_MPICXX)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

passed=0 failed=0
for release in tests/released/*/; do
  folder=$work/$(basename "$release")
  mkdir "$folder"
  for copy in "$release"*.txt; do cp "$copy" "$folder/$(basename "$copy" .txt)"; done
  for source in "$folder"/*.cpp; do
    if "${compiler[@]}" "${flags[@]}" -fsyntax-only "$source"; then ((++passed)); else ((++failed)); fi
  done
done
echo "$passed passed, $failed failed"
[ "$failed" = 0 ]
