# What the examples, tests and tools share. They are found by glob, so adding one needs no change here.
if(NOT (WAVEFOLD_OPENCL AND WAVEFOLD_VULKAN))
  message(STATUS "wavefold: the examples, tests and tools need both back ends and are left out")
  return()
endif()

set(WAVEFOLD_OPTIMIZATION -O2 CACHE STRING "Optimisation of the engine and the tools when no build type is set")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
enable_testing()

wavefold_find_or_fetch(CLHPP)
wavefold_find_or_fetch(VOLK)
find_library(WAVEFOLD_OPENCL_LIBRARY OpenCL)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)

# Counts have 64 bits everywhere, and index host memory once it has been allocated, which a 32-bit compiler cannot see.
set(warnings -Wall -Wextra -Wpedantic -Wshadow $<$<EQUAL:${CMAKE_SIZEOF_VOID_P},8>:-Wconversion>)
set(warnings "$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>:${warnings}>")
# Without a build type, only what is timed or does the heavy work is optimised: tests compile far longer than they run.
set(optimized $<$<CONFIG:>:${WAVEFOLD_OPTIMIZATION}>)
target_compile_options(wavefold_engine PRIVATE ${warnings} ${optimized})
set_target_properties(wavefold_engine PROPERTIES EXPORT_COMPILE_COMMANDS ON CXX_STANDARD 20 CXX_EXTENSIONS OFF)

add_library(wavefold_volk STATIC EXCLUDE_FROM_ALL ${WAVEFOLD_VOLK_INCLUDE_DIR}/volk.c)
set_source_files_properties(${WAVEFOLD_VOLK_INCLUDE_DIR}/volk.c PROPERTIES LANGUAGE CXX)
target_include_directories(wavefold_volk SYSTEM PUBLIC ${WAVEFOLD_VOLK_INCLUDE_DIR})
target_link_libraries(wavefold_volk PUBLIC wavefold::wavefold)

# The engine, and the two APIs as an application would have them.
add_library(wavefold_application INTERFACE)
target_include_directories(wavefold_application SYSTEM INTERFACE ${WAVEFOLD_CLHPP_INCLUDE_DIR})
target_compile_options(wavefold_application INTERFACE ${warnings})
target_link_libraries(wavefold_application INTERFACE wavefold::engine wavefold_volk)

# Runs a program on 1 to 4 ranks, however few cores there are and whoever the user is.
function(wavefold_add_mpi_tests target)
  target_link_libraries(${target} PRIVATE MPI::MPI_CXX)
  set(environment OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
                  OMPI_MCA_mpi_yield_when_idle=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
                  WAVEFOLD_TUNE=off WAVEFOLD_CACHE_DIR=${PROJECT_BINARY_DIR}/scratch/cache)
  set(earlier "") # Each run finds the kernels of the one before, or all its ranks would build them.
  foreach(ranks RANGE 1 4)
    add_test(NAME ${target}-on-${ranks}
             COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}>)
    # Two launchers that start at once race to make Open MPI's session folder.
    set_tests_properties(${target}-on-${ranks} PROPERTIES ENVIRONMENT "${environment}" LABELS mpi TIMEOUT 300
                         DEPENDS "${earlier}" RESOURCE_LOCK mpi)
    set(earlier ${target}-on-${ranks})
  endforeach()
endfunction()

add_custom_target(wavefold-all-tests)
add_subdirectory(tests)
if(NOT WAVEFOLD_OPENCL_LIBRARY)
  message(WARNING "wavefold: the OpenCL loader was not found, so the examples, the tools and some tests are left out")
  return()
endif()
target_link_libraries(wavefold_application INTERFACE ${WAVEFOLD_OPENCL_LIBRARY})
add_subdirectory(examples)
add_dependencies(wavefold-all-tests wavefold-examples)
add_subdirectory(bench)
