# shellcheck shell=bash disable=SC2154
# The stages that stand in for hardware and systems that CI lacks: other hosts, and other vendors' compilers.

# Fails unless this stage's case in tests/platforms/planted_faults.cpp does.
exposes_planted_fault() { # TEST_PROGRAM...
  if ! "$@" --no-skip --test-suite=planted --test-case="${work##*/}:*" >"$work/planted.log" 2>&1; then
    grep -q '^0 passed, 1 failed' "$work/planted.log" && return
  fi
  echo "The planted fault was missed:" && cat "$work/planted.log" && return 1
}

stage_swiftshader() {
  export VK_ICD_FILENAMES=/usr/lib/chromium/vk_swiftshader_icd.json
  # What SwiftShader adds to these is its lack of 64-bit types, and `minimal` runs them without those.
  local repeated='*/histogram_test*,*/scheduler_test*,*/assign_test*,*/api/plan_test*,*/choose_test*'
  without="$arithmetic,$portable,$repeated" suite_on vulkan
  WAVEFOLD_TEST_DEVICES=vulkan exposes_planted_fault build/bin/wavefold-tests
}

# The program plants a fault of its own for each compiler.
stage_vendors() {
  g++ "${strict[@]}" -Itests tests/platforms/vendors.cpp -o "$work/wavefold-vendors"
  VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/radeon_icd.x86_64.json MESA_SHADER_CACHE_DISABLE=true \
    "$work/wavefold-vendors" "$work"
}

# Named one by one where a folder holds tests that take long, since each is compiled for three more hosts.
driverless='^(core|host|platforms)/|^ir/(builder|math)_|^tuning/(cache|format)_|^emit/opencl_c_'
driverless+='|^api/(device|partial)_test|/(reduce|small_cases)_test'

# The tests get the APIs' and doctest's headers, and nothing else of this system's.
build_for() { # SYSTEM COMPILER [CMAKE ARGUMENT]...
  mkdir -p "$work/root/usr/include"
  ln -s /usr/include/{CL,vulkan,vk_video,volk.h,volk.c,doctest} "$work/root/usr/include"
  build_in "$work/build" wavefold-tests -D CMAKE_SYSTEM_NAME="$1" -D CMAKE_CXX_COMPILER="$2" \
    -D CMAKE_FIND_ROOT_PATH="$work/root" -D CMAKE_PREFIX_PATH=/usr -D CMAKE_DISABLE_FIND_PACKAGE_MPI=ON \
    -D CMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY -D CMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY -D CMAKE_CXX_FLAGS=-Werror \
    -D WAVEFOLD_OPTIMIZATION=-O0 -D WAVEFOLD_TEST_FILES="$driverless" "${@:3}"
}

# Two cases test scale, and would take minutes unoptimised under an emulator.
run_on_host() { # TEST_PROGRAM...
  export WAVEFOLD_TEST_DEVICES=host
  exposes_planted_fault "$@"
  "$@" --test-case-exclude="*segments that overlap*,among very many rows*${left_out:+,$left_out}"
}

stage_x86_32() {
  local libraries=/usr/i686-linux-gnu/lib
  build_for Linux i686-linux-gnu-g++ -D CMAKE_CXX_FLAGS='-Werror -msse2 -mfpmath=sse' \
    -D CMAKE_EXE_LINKER_FLAGS="-Wl,--dynamic-linker=$libraries/ld-linux.so.2"
  run_on_host env LD_LIBRARY_PATH=$libraries "$work/build/bin/wavefold-tests"
}

stage_aarch64() {
  local left_out='a forked child has helpers of its own' # qemu 7.2 itself aborts when a forked child starts a thread.
  build_for Linux aarch64-linux-gnu-g++
  run_on_host qemu-aarch64 -L /usr/aarch64-linux-gnu "$work/build/bin/wavefold-tests"
}

# Unoptimised, the engine has so many sections that it needs -mbig-obj, and MinGW's tools take minutes over them.
stage_windows() {
  local mingw=x86_64-w64-mingw32-g++-posix
  build_for Windows $mingw -D CMAKE_EXE_LINKER_FLAGS=-static -D WAVEFOLD_OPTIMIZATION=-O1
  grep -q -- '-mbig-obj.*engine\.cpp' "$work/build/compile_commands.json"
  $mingw "${strict[@]}" -fsyntax-only -isystem "$work/root/usr/include" tests/conflicts/after_windows.cpp
  export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
  trap 'wineserver --wait' EXIT
  run_on_host wine "$work/build/bin/wavefold-tests.exe"
}

stage_libcxx() {
  build_for Linux clang++-19 -D CMAKE_CXX_FLAGS='-Werror -stdlib=libc++' \
    -D WAVEFOLD_TEST_FILES='^platforms/|^tuning/(cache|format)_|/(reduce|small_cases)_test'
  run_on_host "$work/build/bin/wavefold-tests"
}
