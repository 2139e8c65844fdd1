# A project of its own, for a machine with a GPU and nothing else:
#   cmake -S apps/device_check -B build-device && cmake --build build-device
cmake_minimum_required(VERSION 3.18)
project(weft_device_check LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release or RelWithDebInfo" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
get_filename_component(root ../.. ABSOLUTE)
find_package(OpenMP REQUIRED COMPONENTS C)

add_library(weft_settings INTERFACE)
target_include_directories(weft_settings INTERFACE ${root}/src ${root}/src/include)
target_compile_definitions(weft_settings INTERFACE _GNU_SOURCE WEFT_WITHOUT_MPI)
target_link_libraries(weft_settings INTERFACE OpenMP::OpenMP_C ${CMAKE_DL_LIBS} m)

include(${root}/scripts/cmake/Kernels.cmake)
include(${root}/scripts/cmake/Devices.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.c ${root}/src/base/*.c)
foreach(name gemm_task cpu/copy cpu/dispatch cpu/row_pattern)
  list(APPEND sources ${root}/src/backend/${name}.c)
endforeach()
add_executable(weft-device-check ${sources} ${objects})
target_link_libraries(weft-device-check PRIVATE weft_settings)
