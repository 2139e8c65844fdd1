include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weft)

# Siblings are found by a relative path, and dependencies where they were at build time, so that
# nothing needs an environment variable.
set(libraries weft weft_pblas weft_scalapack weft_scalapack64 weft_dbm weft_dbcsr)
if(weft_has_fortran)
  list(APPEND libraries weft_fortran)
endif()
set_target_properties(${libraries} weft_blas PROPERTIES
  INSTALL_RPATH "$ORIGIN;${CMAKE_INSTALL_RPATH}" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${libraries} EXPORT weft-targets)
install(TARGETS weft_blas DESTINATION ${CMAKE_INSTALL_LIBDIR})
if(WEFT_STATIC)
  list(TRANSFORM libraries APPEND _static OUTPUT_VARIABLE static_libraries)
  install(TARGETS ${static_libraries} EXPORT weft-targets)
endif()
file(GLOB headers CONFIGURE_DEPENDS src/include/*.h)
install(FILES ${headers} TYPE INCLUDE)

# The manual is one folder, so the README's links to the pages lose theirs. The build tree has it
# too, for its command's help.
set(manual ${PROJECT_BINARY_DIR}/share/doc/weft)
file(GLOB pages CONFIGURE_DEPENDS docs/*.md docs/*.png docs/*.svg)
file(READ README.md readme)
string(REPLACE "](docs/" "](" readme "${readme}")
file(WRITE ${manual}/README.md "${readme}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS README.md)
foreach(page ${pages})
  get_filename_component(name ${page} NAME)
  file(CREATE_LINK ${page} ${manual}/${name} SYMBOLIC)
endforeach()
install(FILES ${pages} ${manual}/README.md DESTINATION ${weft_manual_folder})

if(WEFT_COMMAND)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(weft_command PROPERTIES
    INSTALL_RPATH "$ORIGIN/${to_libraries}" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS weft_command)
  configure_file(docs/weft.1.in weft.1 @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/weft.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

install(EXPORT weft-targets NAMESPACE weft:: DESTINATION ${package_folder})
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES scripts/cmake/weft-config.cmake ${PROJECT_BINARY_DIR}/weft-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_flags)
list(JOIN mpi_flags " " mpi_flags)
list(JOIN MPI_C_LIBRARIES " " mpi_libraries)
# As mpicc does. Otherwise a program could load the system's MPI in place of the one it was built with.
foreach(library ${MPI_C_LIBRARIES})
  get_filename_component(folder ${library} DIRECTORY)
  if(NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    string(APPEND mpi_libraries " -Wl,-rpath,${folder}")
  endif()
endforeach()
list(JOIN weft_private_libraries " " private_libraries)
foreach(library ${libraries})
  configure_file(scripts/cmake/${library}.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
