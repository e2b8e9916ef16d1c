# shellcheck shell=bash disable=SC2154
# The stages that read the source: format, lint, headers, compilers, layers and the manual's snippets.

strict=(-std=c++20 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -Iinclude)

mpi_include() { echo "-isystem$(mpicxx --showme:incdirs | cut -d ' ' -f 1)"; }

stage_format() {
  git ls-files -z '*.hpp' '*.cpp' '*.cu' '*.cuh' | xargs -0 clang-format-14 --dry-run --Werror
  shellcheck --external-sources run .ci/run .ci/*.sh .ci/stages/*.sh bench/*.sh tests/*/*.sh
}

stage_tidy() {
  python3 .ci/tidy.py "$work" -std=c++20 -Iinclude -Itests -Ibench "$(mpi_include)" -DOMPI_SKIP_MPICXX \
    -DWAVEFOLD_SEPARATE_COMPILATION -DWAVEFOLD_TEST_SCRATCH='""' -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS
}

compile_together() { # 'COMPILER [FLAG]...' HEADER...
  # shellcheck disable=SC2086
  printf '#include "%s"\n' "${@:2}" | $1 "${strict[@]}" "$(mpi_include)" -DOMPI_SKIP_MPICXX -fsyntax-only -x c++ -
}

each_header() { # COMPILER [FLAG]...
  python3 .ci/headers.py "$work" "$@" "${strict[@]}" "$(mpi_include)" -DOMPI_SKIP_MPICXX \
    -DWAVEFOLD_SEPARATE_COMPILATION
}

# Where g++ only type-checks, collecting its garbage takes a fifth of the time.
uncollected=--param=ggc-min-heapsize=2000000

stage_headers() { each_header g++ $uncollected; }

stage_clang_headers() { each_header clang++-14 -fpch-instantiate-templates; }

# Header-only, with the templates that a program instantiates.
stage_compilers() {
  local compiler
  for compiler in clang++-14 'clang++-19 -stdlib=libc++'; do
    compile_together "$compiler" include/wavefold/{volk.hpp,*.hpp} "$PWD/examples/quick_start.cpp"
  done
}

# Each algorithm's header must define all that its calls need. An entry that it only declares draws a warning.
stage_algorithm_headers() {
  local header calls
  while read -r header calls; do
    g++ $uncollected "${strict[@]}" -fsyntax-only -x c++ - <<<"#include <wavefold/$header.hpp>
      using namespace wavefold;
      void use(const buffer<int>& x) { const auto in = map([](auto v) { return v + 1; }, where(x, x)); $calls }"
  done <<'END'
reduce sum(x); plan(in, op::max, axes{0}).run(in); finish(reduce_partial(in, op::mean)); variance(in, segments(x));
keys max(in, keys(x, 3)); plan(x, bins{2, 0, 2}).run(x);
assign assign(x, in); plan(in).run(in).read();
map_along evaluate(softmax(in, axes{0})); sum(log_softmax(x, segments(x)));
compact compact(in); plan(x, op::runs).run(x);
scan inclusive_scan(in, op::last, segments(offsets_of(x))); plan(x, op::exclusive(op::sum));
segment_of value_or(segment_of(x, 9), 0).slice(0, in.size());
sequence capture(x.device(), [&] { in.slice(0, 1); }).enqueue(); profile(x.device(), [&] { x.read(); });
sort sort(in); argsort(x, segments(x)); search_sorted(x, x);
select median(in); plan(x, op::top_k(1)).run(x);
END
}

# Open MPI's header with a calling convention where Microsoft's has one. A copy that ignores it must fail.
stage_ms_mpi() {
  local convention='-DMPIAPI=__attribute__((ms_abi))' open_mpi
  open_mpi=$(mpi_include)
  sed -E 's/\b(MPI_User_function\)\(|MPI_(Op|Type)_free\()/MPIAPI &/' "${open_mpi#-isystem}/mpi.h" >"$work/mpi.h"
  local compiler="g++ -DWAVEFOLD_SEPARATE_COMPILATION -fno-exceptions -isystem $work $convention"
  compile_together "$compiler" include/wavefold/mpi.hpp
  sed 's/void WAVEFOLD_MPI_CALL/void/' include/wavefold/mpi.hpp >"$work/planted.hpp"
  ! compile_together "$compiler" "$work/planted.hpp" 2>/dev/null
}

stage_layers() { python3 .ci/layers.py; }

stage_snippets() { python3 .ci/snippets.py; }
