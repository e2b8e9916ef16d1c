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
