# Finds BLAS, and makes the target weft_dependency::BLAS and the list weft_blas_libraries.
# weft_blas_is_wide says that it has 64-bit integers.

# OpenBLAS comes first unless the user has chosen. FindBLAS would start with MKL, and would miss a
# module that sets only PKG_CONFIG_PATH.
if(NOT BLAS_LIBRARIES AND NOT BLA_VENDOR AND NOT DEFINED ENV{BLA_VENDOR})
  if(PkgConfig_FOUND)
    pkg_search_module(hint_OpenBLAS QUIET openblas libopenblas)
  endif()
  find_library(OpenBLAS_LIBRARY openblas HINTS ${hint_OpenBLAS_LIBRARY_DIRS})
  if(OpenBLAS_LIBRARY)
    set(BLAS_LIBRARIES ${OpenBLAS_LIBRARY})
  endif()
endif()
if(NOT BLAS_LIBRARIES)
  find_package(BLAS)
  if(NOT BLAS_FOUND)
    message(FATAL_ERROR "BLAS was not found. Load its module, add its prefix to CMAKE_PREFIX_PATH, "
                        "name its files with -DBLAS_LIBRARIES, or install libopenblas-dev.")
  endif()
endif()
set(weft_blas_libraries ${BLAS_LINKER_FLAGS} ${BLAS_LIBRARIES})

add_library(weft_dependency::BLAS INTERFACE IMPORTED GLOBAL)
target_link_libraries(weft_dependency::BLAS INTERFACE ${weft_blas_libraries} Threads::Threads m)
# The linker would drop it from the command, which names none of its symbols, and some of MKL's
# layers from anything.
target_link_options(weft_dependency::BLAS INTERFACE LINKER:--no-as-needed)

# Weft's own calls suit integers of either width. Read with 64 bits, the length here is negative and
# the sum is 0.
set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/blas_integers.c)
file(WRITE ${probe} "
double dasum_(const int *length, const double *values, const int *step);
int main(void) {
    const int length[] = {1, -1}, step[] = {1, 0};
    return dasum_(length, &(double){3}, step) == 3 ? 0 : 64;
}
")
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  try_run(weft_blas_status weft_blas_links ${PROJECT_BINARY_DIR} ${probe}
          LINK_LIBRARIES weft_dependency::BLAS
          COMPILE_OUTPUT_VARIABLE link_output RUN_OUTPUT_VARIABLE run_output)
  if(NOT weft_blas_links)
    message(FATAL_ERROR "A program does not link with the BLAS ${weft_blas_libraries}:\n"
                        "${link_output}")
  elseif(weft_blas_status EQUAL 64)
    set(weft_blas_is_wide TRUE)
    message(STATUS "The BLAS ${weft_blas_libraries} has 64-bit integers")
  elseif(NOT weft_blas_status EQUAL 0)
    message(FATAL_ERROR "A program does not run with the BLAS ${weft_blas_libraries}:\n"
                        "${run_output}")
  endif()
endif()
message(STATUS "Weft's BLAS: ${weft_blas_libraries}")
