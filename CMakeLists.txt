cmake_minimum_required(VERSION 3.22)
project(wavefold VERSION 1.2.0 DESCRIPTION "Reductions for any GPU, on OpenCL and Vulkan" LANGUAGES CXX)

option(WAVEFOLD_OPENCL "Compile the OpenCL back end" ON)
option(WAVEFOLD_VULKAN "Compile the Vulkan back end" ON)
option(WAVEFOLD_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})
option(WAVEFOLD_BUILD_PROGRAMS "Build the examples, tests and tools" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(.cmake/dependencies.cmake)
find_package(Threads REQUIRED)

add_library(wavefold INTERFACE)
add_library(wavefold::wavefold ALIAS wavefold)
target_include_directories(wavefold INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(wavefold INTERFACE cxx_std_20)
target_link_libraries(wavefold INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
# Without optimisation the engine has more functions than a plain Windows object file has room for.
target_compile_options(wavefold INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/bigobj>
                       $<$<AND:$<PLATFORM_ID:Windows>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:-Wa,-mbig-obj>)

foreach(backend IN ITEMS OPENCL VULKAN)
  if(WAVEFOLD_${backend})
    wavefold_find_or_fetch(${backend})
    target_include_directories(wavefold SYSTEM INTERFACE $<BUILD_INTERFACE:${WAVEFOLD_${backend}_INCLUDE_DIR}>)
  else()
    target_compile_definitions(wavefold INTERFACE WAVEFOLD_NO_${backend})
  endif()
endforeach()

set(wavefold_engine_source ${PROJECT_SOURCE_DIR}/src/engine.cpp)
include(.cmake/engine.cmake)
if(WAVEFOLD_INSTALL)
  include(.cmake/install.cmake)
endif()
if(WAVEFOLD_BUILD_PROGRAMS)
  include(.cmake/programs.cmake)
endif()
