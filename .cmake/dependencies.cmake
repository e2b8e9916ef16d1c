# Finds each header-only dependency on the system, else fetches it at a pinned version.
include(FetchContent)

# A header to look for, the repository, its tag, and the folder there that belongs on the include path.
set(wavefold_OPENCL CL/cl.h KhronosGroup/OpenCL-Headers v2023.02.06 .)
set(wavefold_CLHPP CL/opencl.hpp KhronosGroup/OpenCL-CLHPP v2023.02.06 include)
set(wavefold_VULKAN vulkan/vulkan_core.h KhronosGroup/Vulkan-Headers v1.3.239 include)
set(wavefold_VOLK volk.c zeux/volk sdk-1.3.239.0 .)
set(wavefold_DOCTEST doctest/doctest.h doctest/doctest v2.4.9 .)

# Sets WAVEFOLD_<name>_INCLUDE_DIR, and WAVEFOLD_<name>_FETCHED if the system lacks it.
function(wavefold_find_or_fetch name)
  list(POP_FRONT wavefold_${name} header repository tag folder)
  find_path(WAVEFOLD_${name}_INCLUDE_DIR ${header} HINTS ENV VULKAN_SDK PATH_SUFFIXES include)
  if(WAVEFOLD_${name}_INCLUDE_DIR)
    return()
  endif()
  string(TOLOWER wavefold_${name} content)
  message(STATUS "wavefold: ${header} is not installed; fetching ${repository} ${tag}")
  # A SOURCE_SUBDIR that does not exist keeps the dependency's own targets out of the application's build.
  FetchContent_Declare(${content} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag} GIT_SHALLOW ON
                       SOURCE_SUBDIR headers-only)
  FetchContent_MakeAvailable(${content})
  get_filename_component(fetched ${${content}_SOURCE_DIR}/${folder} ABSOLUTE)
  set(WAVEFOLD_${name}_INCLUDE_DIR ${fetched} PARENT_SCOPE)
  set(WAVEFOLD_${name}_FETCHED ON PARENT_SCOPE)
endfunction()
