# The doctest program, the MPI test program and the soak.
set(WAVEFOLD_TEST_FILES "" CACHE STRING "Build only the test files whose path under tests/ matches this expression")

# Static where possible, so that the programs can be copied to a machine that has only a GPU driver.
find_path(WAVEFOLD_MPFR_INCLUDE_DIR mpfr.h)
find_library(WAVEFOLD_MPFR_LIBRARY NAMES libmpfr.a mpfr)
find_library(WAVEFOLD_GMP_LIBRARY NAMES libgmp.a gmp)
if(NOT (WAVEFOLD_MPFR_INCLUDE_DIR AND WAVEFOLD_MPFR_LIBRARY AND WAVEFOLD_GMP_LIBRARY))
  message(WARNING "wavefold: the tests compare with GNU MPFR, which was not found, and are left out")
  return()
endif()
wavefold_find_or_fetch(DOCTEST)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support EXCLUDE REGEX "/main\\.cpp$|_test\\.cpp$")
add_library(wavefold_test_support STATIC ${support})
target_include_directories(wavefold_test_support PUBLIC . ../bench)
target_include_directories(wavefold_test_support SYSTEM PUBLIC ${WAVEFOLD_DOCTEST_INCLUDE_DIR}
                                                               ${WAVEFOLD_MPFR_INCLUDE_DIR})
target_compile_definitions(wavefold_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(wavefold_test_support PUBLIC wavefold_application ${WAVEFOLD_MPFR_LIBRARY}
                                                   ${WAVEFOLD_GMP_LIBRARY})
set_source_files_properties(support/environment.cpp PROPERTIES
                            COMPILE_DEFINITIONS WAVEFOLD_TEST_SCRATCH="${PROJECT_BINARY_DIR}/scratch")

file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER tests EXCLUDE REGEX "^(compile_errors|conflicts|fuzz|mpi|package|soak)/")
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(FILTER tests EXCLUDE REGEX "^life_cycle/")
endif()
if(WAVEFOLD_TEST_FILES)
  list(FILTER tests INCLUDE REGEX "${WAVEFOLD_TEST_FILES}")
endif()
add_executable(wavefold-tests support/main.cpp ${tests})
target_link_libraries(wavefold-tests PRIVATE wavefold_test_support)
add_custom_target(wavefold-all-tests DEPENDS wavefold-tests wavefold-examples)
# One test a file, since a driver compiles kernels on one core.
foreach(file IN LISTS tests)
  add_test(NAME ${file} COMMAND wavefold-tests --source-file=*tests/${file})
  set_tests_properties(${file} PROPERTIES LABELS suite TIMEOUT 600)
endforeach()

# What the life cycle's tests run, from beside the test program.
if(tests MATCHES "life_cycle/")
  add_executable(wavefold-life-cycle life_cycle/scenes.cpp)
  add_library(wavefold-plugin MODULE life_cycle/plugin.cpp)
  foreach(target IN ITEMS wavefold-life-cycle wavefold-plugin)
    target_link_libraries(${target} PRIVATE wavefold::engine)
    target_compile_options(${target} PRIVATE ${warnings})
  endforeach()
  set_target_properties(wavefold-plugin PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  # It exports one function. Any of GCC's unique symbols would keep it loaded by accident.
  file(CONFIGURE OUTPUT plugin.map CONTENT "{ global: largest; local: *; };")
  target_link_options(wavefold-plugin PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/plugin.map)
  add_dependencies(wavefold-tests wavefold-life-cycle wavefold-plugin)
endif()

file(GLOB mpi_tests CONFIGURE_DEPENDS mpi/*.cpp)
if(mpi_tests AND MPI_FOUND)
  add_executable(wavefold-mpi-tests ${mpi_tests})
  target_link_libraries(wavefold-mpi-tests PRIVATE wavefold_test_support)
  wavefold_add_mpi_tests(wavefold-mpi-tests)
  add_dependencies(wavefold-all-tests wavefold-mpi-tests)
endif()

file(GLOB soak CONFIGURE_DEPENDS soak/*.cpp)
if(soak)
  add_executable(wavefold-soak ${soak})
  target_link_libraries(wavefold-soak PRIVATE wavefold_test_support)
endif()
