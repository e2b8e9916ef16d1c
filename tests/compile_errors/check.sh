#!/usr/bin/env bash
# Each case compiles as it stands. With MISTAKE defined, its first error must hold the text of its "// Expects:" line.
set -euo pipefail
cd "$(dirname "$0")"
flags=(-std=c++20 -fsyntax-only -fno-diagnostics-show-option -DWAVEFOLD_SEPARATE_COMPILATION -I../../include)
passed=0 failed=0

for case in *.cpp; do
  expected=$(sed -n 's|^// Expects: ||p' "$case")
  g++ "${flags[@]}" "$case"
  for compiler in g++ clang++-14; do
    errors=$($compiler "${flags[@]}" -DMISTAKE "$case" 2>&1 | grep 'error:' || true)
    if [[ -n $expected && ${errors%%$'\n'*} == *"$expected"* ]]; then
      ((++passed))
    else
      ((++failed))
      printf '%s, %s: expected "%s", got:\n%s\n' "$case" $compiler "$expected" "${errors:-no error}"
    fi
  done
done
echo "$passed passed, $failed failed"
[ $failed = 0 ]
