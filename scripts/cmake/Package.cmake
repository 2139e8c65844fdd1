# `cpack` makes a Debian package, and `cpack --config CPackSourceConfig.cmake` a source archive.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Weft developers" CACHE STRING "The package's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "A library for C, Fortran and Python, an mpirun command, and drop-ins for ScaLAPACK and CP2K.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mpi-default-bin, mpi-default-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gfortran, libhdf5-dev, python3-numpy, python3-mpi4py, python3-scipy")
# CMake 3.18 ignores this.
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianPython.cmake)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME weft-${PROJECT_VERSION})
set(CPACK_VERBATIM_VARIABLES ON)
# The patterns meet absolute paths, and the checkout may itself lie in a folder named build.
string(REGEX REPLACE "[][+.*?^$()|]" "\\\\\\0" checkout "${PROJECT_SOURCE_DIR}")
set(CPACK_SOURCE_IGNORE_FILES
  "^${checkout}/(build[^/]*/|\\.git(/|$))" "/__pycache__/" "/\\.mypy_cache/" "/_CPack_Packages/")

include(CPack)
