# The module `weft` is generated. The sources here hold what differs from C by more than a rule:
# arrays, indices and callbacks.
file(GLOB sources CONFIGURE_DEPENDS *.f90 *.F90)
add_custom_command(OUTPUT c_interface.f90 weft.f90
  COMMAND ${weft_generator} fortran . DEPENDS ${weft_generator_inputs} ${sources} typed.inc)
set(modules ${PROJECT_BINARY_DIR}/fortran)
add_library(weft_fortran_objects OBJECT ${sources} c_interface.f90 weft.f90)
set_target_properties(weft_fortran_objects PROPERTIES Fortran_MODULE_DIRECTORY ${modules})
target_link_libraries(weft_fortran_objects PRIVATE MPI::MPI_Fortran)

weft_add_library(weft_fortran $<TARGET_OBJECTS:weft_fortran_objects>)
# A symbol's name includes its module's, so raise this number when a procedure changes its module.
set_target_properties(weft_fortran PROPERTIES VERSION 1 SOVERSION 1)
# Some compilers also read the modules that `weft` uses. They have a folder of their own, since
# pkg-config drops /usr/include, where gfortran does not look.
set(installed ${CMAKE_INSTALL_INCLUDEDIR}/weft)
install(DIRECTORY ${modules}/ DESTINATION ${installed})
foreach(kind "" _static)
  if(TARGET weft_fortran${kind})
    set_target_properties(weft_fortran${kind} PROPERTIES LINKER_LANGUAGE Fortran)
    target_link_libraries(weft_fortran${kind} PUBLIC weft${kind} MPI::MPI_Fortran)
    target_include_directories(weft_fortran${kind} INTERFACE
      $<BUILD_INTERFACE:${modules}> $<INSTALL_INTERFACE:${installed}>)
  endif()
endforeach()
