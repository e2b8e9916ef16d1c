# shellcheck shell=bash disable=SC2154
# The stages that use the library as an application would: packaged, beside other headers, and with mistakes.

stage_package() { tests/package/check.sh "$work"; }

stage_released() {
  build_in build wavefold-tests
  build_in build wavefold-examples
  # As `test` does, so that the kernels which it built are found.
  POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable GALLIVM_PERF=nopt WAVEFOLD_CACHE_DIR=$PWD/build/scratch/cache \
    tests/released/check.sh build "$work"
}

stage_conflicts() { tests/conflicts/check.sh "$work"; }

stage_compile_errors() { tests/compile_errors/check.sh; }

stage_pay_for_use() { bench/compile_time.sh --untimed; }

# Only on request, since a busy machine changes its figures.
stage_compile_time() { bench/compile_time.sh; }
