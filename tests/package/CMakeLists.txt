# An application's build, which gets the library by the WAY given and links the target USE.
cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES CXX)

if(WAY STREQUAL "find_package")
  find_package(wavefold 1.0 REQUIRED)
  find_package(wavefold 1.0 REQUIRED) # As when two parts of one project ask for it.
elseif(WAY STREQUAL "add_subdirectory")
  add_subdirectory(${CHECKOUT} wavefold)
else()
  include(FetchContent)
  FetchContent_Declare(wavefold GIT_REPOSITORY ${CHECKOUT} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(wavefold)
endif()
if(TARGET wavefold-tests)
  message(FATAL_ERROR "The library brought its tests into the application")
endif()

add_executable(app app.cpp)
target_link_libraries(app PRIVATE ${USE})
