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

compile_headers() { # COMPILER HEADER...
  printf '#include "%s"\n' "${@:2}" | $1 "${strict[@]}" "$(mpi_include)" -DOMPI_SKIP_MPICXX \
    -DWAVEFOLD_SEPARATE_COMPILATION -fsyntax-only -x c++ -
}

# A header costs two seconds. One compiler shows that it stands alone; clang reads the inner ones together.
stage_headers() {
  local header inner status=0
  mapfile -t inner < <(find include/wavefold -mindepth 2 -name '*.hpp' | sort)
  for header in include/wavefold/*.hpp "${inner[@]}"; do compile_headers g++ "$header" || status=1; done
  for header in include/wavefold/*.hpp; do compile_headers clang++-14 "$header" || status=1; done
  compile_headers clang++-14 "${inner[@]}" && return $status
}

stage_compilers() {
  clang++-19 "${strict[@]}" -fsyntax-only tests/conflicts/fast_math.cpp examples/quick_start.cpp
  # MinGW gets the APIs' headers and nothing else of this system's.
  ln -s /usr/include/{CL,vulkan,vk_video} "$work"
  x86_64-w64-mingw32-g++-posix "${strict[@]}" -isystem "$work" -O1 tests/conflicts/after_windows.cpp -o "$work/app.exe"
}

stage_layers() { python3 .ci/layers.py; }

stage_snippets() { python3 .ci/snippets.py; }
