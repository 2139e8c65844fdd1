# Adds weft_devices to `objects`: the driver, its kernels' text and a layer for each API.
# A layer needs only its headers here. Its libraries are loaded when a program asks for a device.

set(WEFT_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO if there is a toolkit")
option(WEFT_OPENCL "Build the OpenCL back end, if OpenCL and CLBlast are there" ON)

get_filename_component(weft_source ${CMAKE_CURRENT_LIST_DIR}/../../src ABSOLUTE)
file(GLOB device_sources CONFIGURE_DEPENDS
  ${weft_source}/backend/device/*.c ${weft_source}/backend/cuda/*.c
  ${weft_source}/backend/opencl/*.c)

file(GLOB kernel_texts CONFIGURE_DEPENDS ${weft_source}/backend/device/kernels/*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_texts})
set(arrays "")
foreach(text ${kernel_texts})
  get_filename_component(name ${text} NAME_WE)
  file(READ ${text} bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  string(APPEND arrays "const char kernel_text_${name}[] = {${bytes}0};\n")
endforeach()
file(CONFIGURE OUTPUT kernel_texts.c CONTENT "${arrays}" @ONLY)

add_library(weft_devices OBJECT ${device_sources} ${CMAKE_CURRENT_BINARY_DIR}/kernel_texts.c)
target_link_libraries(weft_devices PRIVATE weft_settings)
list(APPEND objects $<TARGET_OBJECTS:weft_devices>)

if(WEFT_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(WEFT_CUDA AND CUDAToolkit_FOUND AND CUDA_cublas_LIBRARY AND CUDA_nvrtc_LIBRARY)
  get_filename_component(folder ${CUDA_cublas_LIBRARY} DIRECTORY)
  get_filename_component(cublas_headers ${folder}/../include ABSOLUTE)
  target_include_directories(weft_devices SYSTEM PRIVATE
    ${CUDAToolkit_INCLUDE_DIRS} ${cublas_headers})
  target_compile_definitions(weft_devices PRIVATE
    WEFT_HAS_CUDA WEFT_CUDA_FOLDER="${folder}" WEFT_CUDA_RELEASE="${CUDAToolkit_VERSION_MAJOR}"
    WEFT_CUDA_MINOR="${CUDAToolkit_VERSION_MINOR}")
  message(STATUS "Weft's CUDA back end: toolkit ${CUDAToolkit_VERSION}")
elseif(WEFT_CUDA AND NOT WEFT_CUDA MATCHES "^(AUTO|auto)$")
  message(FATAL_ERROR "WEFT_CUDA is on, but there is no CUDA toolkit of release 12 or later with "
                      "cuBLAS and NVRTC. Load its module, set CUDAToolkit_ROOT, or use "
                      "-DWEFT_CUDA=AUTO.")
else()
  message(STATUS "Weft's CUDA back end: left out")
endif()

if(WEFT_OPENCL)
  find_path(OpenCL_INCLUDE_DIR CL/cl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_path(CLBlast_INCLUDE_DIR clblast_c.h)
  find_library(CLBlast_LIBRARY clblast)
endif()
if(WEFT_OPENCL AND OpenCL_INCLUDE_DIR AND CLBlast_INCLUDE_DIR AND CLBlast_LIBRARY)
  get_filename_component(folder ${CLBlast_LIBRARY} DIRECTORY)
  target_include_directories(weft_devices SYSTEM PRIVATE
    ${OpenCL_INCLUDE_DIR} ${CLBlast_INCLUDE_DIR})
  target_compile_definitions(weft_devices PRIVATE WEFT_HAS_OPENCL WEFT_CLBLAST_FOLDER="${folder}")
  message(STATUS "Weft's OpenCL back end: with ${CLBlast_LIBRARY}")
else()
  message(STATUS "Weft's OpenCL back end: left out")
endif()
