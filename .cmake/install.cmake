# Installs the headers and a relocatable package. Nothing needs to be built first.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/wavefold)

install(DIRECTORY include/wavefold TYPE INCLUDE)
install(TARGETS wavefold EXPORT wavefold-targets)
install(EXPORT wavefold-targets NAMESPACE wavefold:: DESTINATION ${package_dir})

# Fetched headers travel with the package, in a folder where they shadow nobody else's.
foreach(backend IN ITEMS OPENCL VULKAN)
  if(WAVEFOLD_${backend})
    list(GET wavefold_${backend} 0 header)
    list(APPEND backend_headers ${header})
  endif()
  if(WAVEFOLD_${backend}_FETCHED)
    install(DIRECTORY ${WAVEFOLD_${backend}_INCLUDE_DIR}/ DESTINATION ${package_dir}/include
            FILES_MATCHING PATTERN *.h PATTERN .* EXCLUDE PATTERN tests EXCLUDE)
  endif()
endforeach()

list(JOIN backend_headers " " backend_headers)
configure_file(.cmake/wavefold-config.cmake.in wavefold-config.cmake @ONLY)
write_basic_package_version_file(wavefold-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/wavefold-config.cmake ${PROJECT_BINARY_DIR}/wavefold-config-version.cmake
              .cmake/engine.cmake src/engine.cpp DESTINATION ${package_dir})
# A second copy, where a build without CMake looks.
install(FILES src/engine.cpp DESTINATION ${CMAKE_INSTALL_DATADIR}/wavefold/src)
install(FILES LICENSE TYPE DOC)
