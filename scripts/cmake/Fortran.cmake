# Enables Fortran if the module can be built, and sets weft_has_fortran.

set(weft_has_fortran FALSE)
include(CheckLanguage)
check_language(Fortran)
if(NOT CMAKE_Fortran_COMPILER)
  message(STATUS "Weft's Fortran module: not built, for lack of a compiler")
  return()
endif()
enable_language(Fortran)
find_package(MPI QUIET COMPONENTS Fortran)

# A system's wrapper may be found where the MPI that was asked for has none.
set(others ${MPI_C_LIBRARIES})
list(REMOVE_ITEM others "" ${MPI_Fortran_LIBRARIES})
if(MPI_Fortran_HAVE_F08_MODULE AND NOT others)
  message(STATUS "Weft's Fortran module: with ${CMAKE_Fortran_COMPILER}")
  set(weft_has_fortran TRUE)
else()
  message(STATUS "Weft's Fortran module: not built, since this MPI has no mpi_f08 for "
                 "${CMAKE_Fortran_COMPILER}")
endif()
