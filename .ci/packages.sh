# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that the project uses, and their installation.

# PoCL and lavapipe run both APIs on the CPU, so no GPU is needed.
build_packages=(g++ cmake ninja-build git ca-certificates opencl-headers ocl-icd-opencl-dev pocl-opencl-icd
  libvulkan-dev libvulkan-volk-dev mesa-vulkan-drivers doctest-dev libmpfr-dev)
test_packages=(libopenmpi-dev openmpi-bin glslang-tools spirv-tools)
peer_packages=(libclblast-dev libboost-dev)
ci_packages=(clang-14 clang-19 clang-format-14 clang-tidy-14 libclang-rt-14-dev g++-mingw-w64-x86-64-posix libx11-dev
  vulkan-validationlayers oclgrind shellcheck python3)
# The first holds SwiftShader.
platform_packages=(chromium-common g++-i686-linux-gnu g++-aarch64-linux-gnu qemu-user wine wine64 libc++-19-dev
  libc++abi-19-dev clang-15 rocm-device-libs intel-opencl-icd spirv-cross)

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here, so nothing is installed; docs/building.md lists what the build needs." >&2
    return
  fi
  local package missing=() sudo=()
  for package; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' && continue
    # Ubuntu 22.04 has no package of volk, and CMake fetches it.
    [ "$package" = libvulkan-volk-dev ] && grep -q jammy /etc/os-release && continue
    missing+=("$package")
  done
  [ ${#missing[@]} = 0 ] && return
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  echo "Installing ${missing[*]}"
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}
