add_library(weft_settings INTERFACE)
target_include_directories(weft_settings INTERFACE . include)
target_link_libraries(weft_settings INTERFACE
  MPI::MPI_C OpenMP::OpenMP_C Threads::Threads weft_dependency::OpenBLAS weft_dependency::hwloc
  ZLIB::ZLIB m)

file(GLOB sources CONFIGURE_DEPENDS
  base/*.c layout/*.c comm/*.c backend/*.c backend/cpu/*.c context/*.c dense/*.c
  sparse/*.c io/*.c)
list(FILTER sources EXCLUDE REGEX "/kernels\\.c$")
add_library(weft_objects OBJECT ${sources})
target_link_libraries(weft_objects PRIVATE weft_settings)
set(objects $<TARGET_OBJECTS:weft_objects>)

# The one kernel source, once per instruction set. Which of them runs is decided on the machine.
macro(weft_add_kernels name vector_bytes)
  add_library(weft_kernels_${name} OBJECT backend/cpu/kernels.c)
  target_link_libraries(weft_kernels_${name} PRIVATE weft_settings)
  target_compile_options(weft_kernels_${name} PRIVATE ${ARGN})
  target_compile_definitions(weft_kernels_${name} PRIVATE
    KERNELS=kernels_${name} KERNELS_NAME="${name}" VECTOR_BYTES=${vector_bytes})
  list(APPEND objects $<TARGET_OBJECTS:weft_kernels_${name}>)
endmacro()

weft_add_kernels(portable 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  weft_add_kernels(avx2 32 -mavx2 -mfma -mprfchw)
  weft_add_kernels(avx512 64 -mavx512f -mfma -mprfchw)
endif()

add_library(weft SHARED ${objects})
add_library(weft::weft ALIAS weft)
target_include_directories(weft INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(weft INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(weft PUBLIC MPI::MPI_C PRIVATE $<BUILD_INTERFACE:weft_settings>)
set_target_properties(weft PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Unit tests reach the functions that the shared library hides through this.
add_library(weft_internals STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(weft_internals PUBLIC weft_settings)
