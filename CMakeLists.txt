cmake_minimum_required(VERSION 3.18)

file(STRINGS src/include/weft.h version_lines REGEX "^#define WEFT_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_numbers "${version_lines}")
list(JOIN version_numbers "." version)
project(weft VERSION ${version} LANGUAGES C
        DESCRIPTION "Distributed matrix multiply, transpose and redistribution")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(WEFT_COMMAND "Build the weft command, which needs cJSON" ${is_top_level})
option(WEFT_STATIC "Build static libraries beside the shared ones" ${is_top_level})
option(WEFT_TESTS "Build the tests" OFF)
option(WEFT_WERROR "Treat compiler warnings as errors" OFF)
option(WEFT_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(is_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release or RelWithDebInfo" FORCE)
endif()
# Assertions guard buffer bounds and cost nothing measurable, so they stay in.
string(REPLACE "-DNDEBUG" "" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
# Without contraction an element rounds alike in a vector loop and in its scalar tail.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -ffp-contract=off)
if(WEFT_WERROR)
  add_compile_options(-Werror)
endif()
if(WEFT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=address,undefined)
endif()

set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Where libraries are installed, under the prefix")
include(GNUInstallDirs)
include(scripts/cmake/Dependencies.cmake)

add_subdirectory(src)
if(WEFT_COMMAND)
  add_subdirectory(apps/weft)
endif()
include(scripts/cmake/Install.cmake)
if(is_top_level)
  include(scripts/cmake/Package.cmake)
endif()

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
