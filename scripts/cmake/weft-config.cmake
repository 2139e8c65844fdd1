include(CMakeFindDependencyMacro)
# weft.h includes mpi.h, and CMake finds MPI only for a language that is enabled.
enable_language(C)
find_dependency(MPI COMPONENTS C)
if(CMAKE_Fortran_COMPILER_LOADED)
  find_package(MPI QUIET COMPONENTS Fortran)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake")
