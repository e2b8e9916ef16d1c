#!/usr/bin/env bash
# Each case compiles as it stands. With MISTAKE defined, it must give one short error, which holds the text of its
# "// Expects:" line. A "// Flags:" line adds to the command.
set -euo pipefail
cd "$(dirname "$0")"
flags=(-std=c++20 -fsyntax-only -fno-diagnostics-show-option -DWAVEFOLD_SEPARATE_COMPILATION -I../../include)
most_lines=36 passed=0 failed=0

for case in *.cpp; do
  expected=$(sed -n 's|^// Expects: ||p' "$case")
  read -ra own <<<"$(sed -n 's|^// Flags: ||p' "$case")"
  g++ "${flags[@]}" "${own[@]}" "$case"
  for compiler in g++ clang++-14; do
    output=$($compiler "${flags[@]}" "${own[@]}" -DMISTAKE "$case" 2>&1 || true)
    errors=$(grep 'error:' <<<"$output" || true)
    if [[ -n $expected && $errors == *"$expected"* && $errors != *$'\n'* ]] &&
      (($(wc -l <<<"$output") <= most_lines)); then
      ((++passed))
    else
      ((++failed))
      printf '%s, %s: expected only "%s", got:\n%s\n' "$case" $compiler "$expected" "${output:-no error}"
    fi
  done
done
echo "$passed passed, $failed failed"
[ $failed = 0 ]
