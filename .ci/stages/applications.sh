# shellcheck shell=bash disable=SC2154
# The stages that use the library as an application would: packaged, beside other headers, and with mistakes.

stage_package() { tests/package/check.sh "$work"; }

stage_released() { tests/released/check.sh; }

stage_conflicts() { tests/conflicts/check.sh "$work"; }

stage_compile_errors() { tests/compile_errors/check.sh; }

# Only on request, since a busy machine changes its figures.
stage_compile_time() { bench/compile_time.sh; }
