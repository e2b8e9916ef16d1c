#!/usr/bin/env bash
# Builds and runs programs whose other headers and flags could upset the library, in the folder given.
set -euo pipefail
program=$(realpath "$1")/program
cd "$(dirname "$0")"

check() {
  echo "$*"
  g++ -std=c++20 -Wall -Wextra -Werror -I../../include "$@" -o "$program"
  "$program"
}

check -flto -Wodr after_xlib.cpp after_vulkan.cpp after_opencl.cpp -lvulkan -lOpenCL
check after_volk.cpp
check -O2 -ffast-math -fno-rtti fast_math.cpp
echo "3 passed, 0 failed"
