# Makes wavefold::engine stand for the library PREBUILT_ENGINE, so that a second build folder need not compile it again.
# It is given as CMAKE_PROJECT_INCLUDE, which is read before the target exists.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
cmake_language(DEFER CALL set_property TARGET wavefold_engine PROPERTY SOURCES ${PROJECT_BINARY_DIR}/empty.cpp)
cmake_language(DEFER CALL target_link_libraries wavefold_engine PUBLIC ${PREBUILT_ENGINE})
