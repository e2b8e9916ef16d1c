#!/usr/bin/env bash
# Builds and runs an application in each way that the library is offered, in the empty folder given.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")
cd "$1"

expect() { # BACKENDS COMMAND...
  local found
  found=$("${@:2}")
  [ "$found" = "$1" ] || { echo "${*:2}: ran on '$found', not on '$1'" && exit 1; }
}

build() { # WAY TARGET [CMAKE ARGUMENT]...
  cmake -G Ninja -S "$checkout/tests/package" -B "$1" --no-warn-unused-cli -D CHECKOUT="$checkout" -D WAY="$1" \
    -D USE="$2" "${@:3}"
  cmake --build "$1" --parallel 1
}

# Installed with nothing built, and then moved.
cmake -G Ninja -S "$checkout" -B configured
cmake --install configured --prefix installed >/dev/null
mv installed "moved here"
build find_package wavefold::engine -D CMAKE_PREFIX_PATH="$PWD/moved here"
expect 'host;opencl;vulkan;' find_package/app

build add_subdirectory wavefold::wavefold -D WAVEFOLD_OPENCL=OFF
expect 'host;vulkan;' add_subdirectory/app

# With a game engine's flags, for every file.
build FetchContent wavefold::engine -D WAVEFOLD_VULKAN=OFF -D COMMIT="$(git -C "$checkout" rev-parse HEAD)" \
  -D CMAKE_CXX_FLAGS='-fno-exceptions -fno-rtti -fno-asynchronous-unwind-tables'
expect 'host;opencl;' FetchContent/app

# The two commands of the manual, from the installed files. The first stops short of generating code, since
# find_package has compiled the same source above.
cmp "moved here/share/wavefold/src/engine.cpp" "moved here/share/cmake/wavefold/engine.cpp"
g++ -std=c++20 -I"moved here/include" -fsyntax-only "moved here/share/wavefold/src/engine.cpp"
g++ -std=c++20 -I"moved here/include" -DWAVEFOLD_SEPARATE_COMPILATION -fno-exceptions \
  "$checkout/tests/package/app.cpp" find_package/libwavefold_engine.a -o apart
expect 'host;opencl;vulkan;' ./apart
# Empty files in front of the loaders make them as good as absent.
mkdir no_loaders && touch no_loaders/lib{OpenCL,vulkan}.so{,.1}
expect 'host;' env LD_LIBRARY_PATH="$PWD/no_loaders" ./apart
echo "5 passed, 0 failed"
