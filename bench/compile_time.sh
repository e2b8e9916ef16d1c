#!/usr/bin/env bash
# Times the compiling of a file with one sum, header-only and with the engine apart, and judges both targets. It also
# fails if that file holds the code of a family of kernels other than the flat one.
# With --untimed it makes only that check.
set -euo pipefail
include=$(realpath "$(dirname "$0")/../include")
compiler=${CXX:-g++}
object=$(mktemp)
trap 'rm -f "$object"' EXIT
regex='#include <regex>
bool matches(const char* text) { return std::regex_match(text, std::regex("a+b")); }'
sum='#include <wavefold/wavefold.hpp>
float total(const std::vector<float>& values) { return wavefold::sum(wavefold::buffer<float>(wavefold::device(), values)); }'

# The least processor time of three runs, which other work on the machine changes least.
seconds() { # SOURCE [FLAG]...
  local TIMEFORMAT='%U %S'
  for _ in 1 2 3; do
    { time $compiler -std=c++20 -O2 -I"$include" "${@:2}" -x c++ -c - -o "$object" <<<"$1" 2>&3; } 3>&2 2>&1 || exit
  done | awk 'NR == 1 || $1 + $2 < least { least = $1 + $2 } END { print least }'
}

# A family's code is reached through its vtables. Those of the flat family must be found, or the search proves nothing.
holds_only_the_flat_family() {
  local found others
  found=$(nm -C "$object" | grep -oE 'vtable for .*_(family|kernels)$' || true)
  [[ $found == *:flat_family* ]] || { echo "Even the flat family was not found: have the classes been renamed?" && exit 1; }
  others=$(grep -vE ':(flat|team|reduction)_' <<<"$found" || true)
  [ -z "$others" ] || { printf 'One sum compiles other families:\n%s\n' "$others" && exit 1; }
}

# Unoptimised, the file compiles sooner, and no optimiser can hide a family by dropping it.
if [ "${1-}" = --untimed ]; then
  $compiler -std=c++20 -I"$include" -x c++ -c - -o "$object" <<<"$sum"
  holds_only_the_flat_family
  echo "One sum compiles only the flat family"
  exit
fi

baseline=$(seconds "$regex")
whole=$(seconds "$sum")
holds_only_the_flat_family
own=$(seconds "${sum/wavefold.hpp/reduce.hpp}")
apart=$(seconds "$sum" -DWAVEFOLD_SEPARATE_COMPILATION)
$compiler --version | sed -n 1p
awk -v baseline="$baseline" -v whole="$whole" -v own="$own" -v apart="$apart" '
  function verdict(met) { missed += !met; return met ? "met" : "MISSED" }
  BEGIN {
    print "\n| File, at -O2 | Seconds | Target | |\n| --- | --- | --- | --- |"
    printf "| One `std::regex` | %.1f | | |\n", baseline
    printf "| One `wf::sum`, from `reduce.hpp` | %.1f | at most 7 times that | %s |\n", own, verdict(own <= 7 * baseline)
    printf "| One `wf::sum`, from `wavefold.hpp` | %.1f | | |\n", whole
    printf "| One `wf::sum`, engine apart | %.1f | under 2 | %s |\n", apart, verdict(apart < 2)
    exit missed > 0
  }'
