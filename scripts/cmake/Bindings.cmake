# Adds the bindings that were asked for and can be built, and sets weft_has_fortran.

set(weft_has_fortran FALSE)
find_package(Python3 3.6 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "Weft's Fortran module and Python package: not built, for lack of Python 3")
  return()
endif()
set(weft_generator_inputs scripts/generate_bindings.py src/include/weft.h src/include/weft_plan.h)
list(TRANSFORM weft_generator_inputs PREPEND ${PROJECT_SOURCE_DIR}/)
set(weft_generator ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/generate_bindings.py)

if(WEFT_PYTHON_PACKAGE)
  add_subdirectory(src/python)
endif()
if(NOT WEFT_FORTRAN)
  return()
endif()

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
  add_subdirectory(src/fortran)
else()
  message(STATUS "Weft's Fortran module: not built, since this MPI has no mpi_f08 for "
                 "${CMAKE_Fortran_COMPILER}")
endif()
