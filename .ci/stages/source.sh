# shellcheck shell=bash disable=SC2154
# The stages that read the source: format, lint, headers, compilers, layers and the manual's snippets.

strict=(-std=c++20 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -Iinclude)

mpi_include() { echo "-isystem$(mpicxx --showme:incdirs | cut -d ' ' -f 1)"; }

stage_format() {
  git ls-files -z '*.hpp' '*.cpp' '*.cu' | xargs -0 clang-format-14 --dry-run --Werror
  shellcheck --external-sources run .ci/run .ci/*.sh .ci/stages/*.sh bench/*.sh tests/*/*.sh
}

stage_tidy() {
  python3 .ci/tidy.py "$work" -std=c++20 -Iinclude -Itests -Ibench "$(mpi_include)" -DOMPI_SKIP_MPICXX \
    -DWAVEFOLD_SEPARATE_COMPILATION -DWAVEFOLD_TEST_SCRATCH='""' -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS
}

compile_each_header() { # COMPILER [FLAG]...
  local header status=0
  for header in $(git ls-files include); do
    "$@" "${strict[@]}" "$(mpi_include)" -DOMPI_SKIP_MPICXX -DWAVEFOLD_SEPARATE_COMPILATION -fsyntax-only -x c++ - \
      <<<"#include \"$header\"" || status=1
  done
  return $status
}

stage_headers() { compile_each_header g++; }

# g++ has shown that each header names the standard ones that it needs, so here those are read only once.
stage_clang_headers() {
  git grep -hE '^#include <[a-z_]+>' include | cut -d ' ' -f 1,2 | sort -u >"$work/standard.hpp"
  clang++-14 -std=c++20 -fpch-instantiate-templates -x c++-header "$work/standard.hpp" -o "$work/standard.pch"
  compile_each_header clang++-14 -include-pch "$work/standard.pch"
}

stage_compilers() {
  clang++-19 "${strict[@]}" -fsyntax-only tests/conflicts/fast_math.cpp examples/quick_start.cpp
  # MinGW gets the APIs' headers and nothing else of this system's.
  ln -s /usr/include/{CL,vulkan,vk_video} "$work"
  x86_64-w64-mingw32-g++-posix "${strict[@]}" -isystem "$work" -O1 tests/conflicts/after_windows.cpp -o "$work/app.exe"
}

stage_layers() { python3 .ci/layers.py; }

stage_snippets() { python3 .ci/snippets.py; }
