# Everything is found through CMAKE_PREFIX_PATH or pkg-config, which is what cluster modules set.

find_package(MPI 3.1 REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig QUIET)

# Makes the imported target weft_dependency::NAME, or stops and names the Debian package.
function(weft_find name header library debian_package)
  if(PkgConfig_FOUND)
    pkg_search_module(hint_${name} QUIET ${library} lib${library})
  endif()
  find_path(${name}_INCLUDE_DIR ${header} HINTS ${hint_${name}_INCLUDE_DIRS}
            PATH_SUFFIXES ${library})
  find_library(${name}_LIBRARY ${library} HINTS ${hint_${name}_LIBRARY_DIRS})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "${name} was not found. Load its module, add its prefix to "
                        "CMAKE_PREFIX_PATH, or install ${debian_package}.")
  endif()
  add_library(weft_dependency::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(weft_dependency::${name} PROPERTIES
    IMPORTED_LOCATION "${${name}_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/Blas.cmake)

weft_find(hwloc hwloc.h hwloc libhwloc-dev)
file(STRINGS ${hwloc_INCLUDE_DIR}/hwloc.h is_hwloc_1 REGEX "^#define HWLOC_API_VERSION 0x0001")
if(is_hwloc_1)
  message(FATAL_ERROR "Weft needs hwloc 2, and ${hwloc_INCLUDE_DIR} has hwloc 1. Load a newer "
                      "module, and configure in an empty folder.")
endif()

if(WEFT_COMMAND)
  weft_find(cJSON cjson/cJSON.h cjson libcjson-dev)
endif()

# What a program that links the static library needs beside MPI.
set(weft_private_libraries
  ${weft_blas_libraries} ${hwloc_LIBRARY} ${ZLIB_LIBRARIES} ${OpenMP_C_LIBRARIES}
  -pthread -ldl -lm)

# Optional. The command loads it when a job asks for it, and the tests link it.
find_library(ScaLAPACK_LIBRARY NAMES scalapack scalapack-openmpi scalapack-mpich NAMES_PER_DIR)
