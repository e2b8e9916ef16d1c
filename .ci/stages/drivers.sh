# shellcheck shell=bash disable=SC2154
# The stages that run the suite: on each driver, under each checker, and under the sanitizers.

build_in() { # FOLDER TARGET [CMAKE ARGUMENT]...
  mkdir -p "$1"
  flock "$1" cmake -G Ninja -B "$1" --log-level=WARNING "${@:3}"
  flock "$1" ninja -j1 -C "$1" "$2"
}

# Runs the test files that reach a device of this back end: those that match $only, less those that match $without.
suite_on() { # BACKEND [DOCTEST ARGUMENT]...
  local other=opencl
  [ "$1" = vulkan ] || other=vulkan
  build_in build wavefold-tests
  local no_device='*tests/core/*,*tests/ir/*,*tests/bench/*,*tests/host/*,*tests/emit/*,*tests/platforms/*'
  WAVEFOLD_TEST_DEVICES=$1 build/bin/wavefold-tests --source-file="${only:-*}" \
    --source-file-exclude="$no_device,*tests/*$other*${without:+,$without}" "${@:2}"
}

# The whole suite takes a driver minutes, so beside `test` each stage runs the part that its driver can upset.
# Every opcode, strategy and family once:
each_kernel='*tests/backend/*,*/workgroup_test*,*/small_cases_test*,*/reduce_test*,*tests/images/*'
# Those, and the ways in which an application meets Vulkan: plans, interop, choices and its own kernels.
each_vulkan_call="$each_kernel,*/api/plan_test*,*/choose_test*,*/interop/vulkan_test*,*sequence_test*,*/workgroup_source_test*"
# What builds the most kernels to try arithmetic:
arithmetic='*/matrix_test*,*/exact_test*,*/statistics_test*,*/hostile_test*,*/wide_result_test*'
# What is the same on every driver:
portable='*/chooser_test*,*tests/tuning/*,*tests/manual/*,*tests/no_exceptions/*'

# For stages whose subject is not lavapipe's optimiser. They also find the kernels that `test` built.
build_quickly() { export GALLIVM_PERF=nopt; }

stage_test() { CXXFLAGS=-Werror ./run test; }

stage_pocl7() { OCL_ICD_VENDORS=$conda/wf-pocl/etc/OpenCL/vendors only=$each_kernel suite_on opencl; }

# Ubuntu 24.04 has this version, whose compiler fails on shapes that the others take.
stage_pocl5() {
  OCL_ICD_VENDORS=$conda/wf-pocl5/etc/OpenCL/vendors suite_on opencl --test-case='every strategy selects,a lane can take*'
}

# This OpenCL driver builds kernels fastest, so it also runs the blocks that the others leave to quick devices. The
# files that have such blocks are searched for, so that the exclusions here cannot hide one.
stage_intel() {
  export OCL_ICD_VENDORS=$conda/wf-intel/etc/OpenCL/vendors LD_LIBRARY_PATH=$conda/wf-intel/lib WAVEFOLD_TEST_SLOW=1
  local quick
  quick=$(git grep -l on_quick_devices 'tests/*_test.cpp' | sed 's/^/*/' | paste -sd ,)
  build_in build wavefold-tests
  WAVEFOLD_TEST_DEVICES=opencl build/bin/wavefold-tests --source-file="$quick"
  without="$quick,$arithmetic,$portable" suite_on opencl
}

# Mesa saves each module that it is given, and a recent spirv-val judges them all.
stage_lavapipe26() {
  VK_ICD_FILENAMES=$conda/wf-lvp/share/vulkan/icd.d/lvp_icd.x86_64.json MESA_SPIRV_DUMP_PATH=$work \
    MESA_SHADER_CACHE_DISABLE=true only=$each_kernel suite_on vulkan
  local module modules=("$work"/*.comp)
  for module in "${modules[@]}"; do "$conda/wf-lvp/bin/spirv-val" --target-env vulkan1.1 "$module"; done
  echo "${#modules[@]} modules are valid"
}

# Subgroups of 16. SwiftShader has 4, and every other stage lavapipe's usual 8.
stage_wide() {
  build_quickly
  LP_NATIVE_VECTOR_WIDTH=512 only="*workgroup*,*small_cases*,*/ordered_test*" suite_on vulkan
}

# Only Vulkan. Oclgrind runs every family on plain OpenCL 1.2, and PoCL 3.1 runs the suite without subgroups.
stage_minimal() {
  build_quickly
  export WAVEFOLD_TEST_LIMITS=minimal
  only="$each_vulkan_call,*/compact_test*,*/assign_test*,*/histogram_test*,*/ordered_test*,*/scheduler_test*" suite_on vulkan
}

# Neither checker changes the exit status, so its reports are looked for, first in a program that must draw one.
checked_by() { # PATTERN PLANTED_SOURCE LIBRARY COMMAND...
  g++ -std=c++20 "$2" -o "$work/planted" "$3"
  "$work/planted" >"$work/planted.log" 2>&1
  grep -Eq "$1" "$work/planted.log" || { echo "The checker missed the fault planted in $2" && return 1; }
  "${@:4}" 2>&1 | tee "$work/output.log"
  if grep -E -m 5 -A 12 "$1" "$work/output.log"; then return 1; fi
}

vulkan_programs() {
  only="$each_vulkan_call,*/buffer_test*,*/pool_test*" suite_on vulkan
  build_in build wavefold-examples
  WAVEFOLD_DEVICE=vulkan ctest --test-dir build --label-regex example --verbose
  WAVEFOLD_DEVICE=vulkan ctest --test-dir build --tests-regex mpi_residual-on-2 --verbose
}

stage_validation() {
  build_quickly
  export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
  export VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
  VK_LAYER_ENABLES+=:VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT
  checked_by 'Validation (Error|Warning)' .ci/planted_hazard.cpp -lvulkan vulkan_programs
}

# Oclgrind interprets, so it gets only the small cases. They reach every family unless they skip, so they may not.
stage_oclgrind() {
  mkdir "$work/vendors"
  echo /usr/lib/oclgrind/liboclgrind-rt-icd.so >"$work/vendors/oclgrind.icd"
  export OCL_ICD_VENDORS=$work/vendors OCLGRIND_DATA_RACES=1 OCLGRIND_CHECK_API=1 WAVEFOLD_TEST_LIMITS=minimal
  export OCLGRIND_BUILD_OPTIONS=-cl-opt-disable # Its optimiser makes intrinsics that its interpreter lacks.
  local only='*/small_cases_test*'
  checked_by 'data race|Invalid (read|write)|divergence|[Uu]naligned|OCLGRIND FATAL|Oclgrind - OpenCL runtime error' \
    .ci/planted_race.cpp -lOpenCL suite_on opencl
  grep -q ' 0 skipped$' "$work/output.log"
}

# clang instruments the engine in about half the time that g++ takes.
sanitized() { # SANITIZERS TEST_FILES [DOCTEST ARGUMENT]...
  build_in "$work" wavefold-tests -D CMAKE_CXX_COMPILER=clang++-14 \
    -D CMAKE_CXX_FLAGS="-g1 -fsanitize=$1 -fno-sanitize-recover=all" \
    -D WAVEFOLD_OPTIMIZATION=-O0 -D WAVEFOLD_TEST_FILES="$2"
  build_quickly
  # Intel's GPU driver, installed for its compiler, opens libraries in a way that the sanitizers refuse.
  OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd WAVEFOLD_TEST_DEVICES=vulkan,host "$work/bin/wavefold-tests" "${@:3}"
}

stage_address_sanitizer() {
  export ASAN_OPTIONS=detect_leaks=0 # The drivers leak.
  sanitized address,undefined 'small_cases|^tuning/|^backend/vulkan/device|^api/(failures|plan)_'
}

# Every test case that has "thread" in its name.
stage_thread_sanitizer() {
  sanitized thread "$(cd tests && git grep -l 'TEST_CASE.*thread' '*_test.cpp' | paste -sd '|')" --test-case='*thread*'
}

stage_soak() {
  build_in build wavefold-soak
  WAVEFOLD_TEST_DEVICES=vulkan,host build/bin/wavefold-soak --cases 100 --threads 1
}

stage_fuzz() {
  local target
  for target in tests/fuzz/*.cpp; do
    clang++-14 -std=c++20 -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Iinclude -Itests \
      "$target" -o "$work/fuzzer"
    "$work/fuzzer" -seed=1 -max_total_time=10 -verbosity=0 -artifact_prefix="$work/"
  done
}

# The benchmarks check their own answers, so a tiny run of each is a test.
stage_tools() {
  build_in build wavefold_engine
  build_in "$work" wavefold-tools -D CMAKE_CXX_FLAGS=-Werror -D WAVEFOLD_OPTIMIZATION=-O0 -D WAVEFOLD_PEERS=ON \
    -D CMAKE_UNITY_BUILD=ON -D CMAKE_UNITY_BUILD_BATCH_SIZE=0 -D CMAKE_CUDA_ARCHITECTURES=90-virtual \
    -D CMAKE_PROJECT_INCLUDE="$PWD/.ci/prebuilt_engine.cmake" -D PREBUILT_ENGINE="$PWD/build/libwavefold_engine.a"
  build_quickly
  local tool api
  for tool in "$work"/bin/*; do "$tool" --help; done
  "$work/bin/wavefold-compare" --device vulkan --size 16 --rounds 1 --out "$work" \
    --rows 'sum/2^16,moments,exact_sum/*,*s/100,segments/*,assign/*,scan/float,key_sum/32/*,*/half,csr/*,*/transposed'
  "$work/bin/wavefold-compare" --device vulkan --size 16 --rounds 1 --out "$work" --suites select,images \
    --rows 'top_k/8/normal,top_k/rows_256,median/periodic,*rgba8*'
  "$work/bin/wavefold-compare" --device opencl --size 16 --rounds 1 --out "$work" --rows 'sum/2^16,dot/2^16'
  "$work/bin/wavefold-roofline" --device vulkan --size 16 --runs 1 --no-heat-map --out "$work"
  for api in vulkan opencl; do
    "$work/bin/wavefold-tune" --device $api --report "$work/$api.txt" --seconds 0.05 --most-mib 1
  done
}
