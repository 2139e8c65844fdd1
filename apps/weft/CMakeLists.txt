# All but main is a library of its own, which the tests link too.
file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
list(FILTER sources EXCLUDE REGEX "/(main|describe)\\.c$")
add_library(weft_command_parts STATIC ${sources} ${PROJECT_SOURCE_DIR}/src/base/operations.c)
# From src/ it takes only the table of operations, which the library does not export, the random
# values, and DBM's declarations.
target_include_directories(weft_command_parts PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(weft_command_parts PUBLIC
  weft weft_dependency::cJSON OpenMP::OpenMP_C ZLIB::ZLIB ${CMAKE_DL_LIBS} m)
# It calls BLAS only through Weft. Linking it makes the contenders that it loads use the same one,
# to which they pass 32-bit integers.
if(NOT weft_blas_is_wide)
  target_link_libraries(weft_command_parts PUBLIC weft_dependency::BLAS)
endif()
if(ScaLAPACK_LIBRARY)
  get_filename_component(scalapack_file "${ScaLAPACK_LIBRARY}" REALPATH)
  set_source_files_properties(contenders/scalapack_library.c PROPERTIES
    COMPILE_DEFINITIONS SCALAPACK_FILE="${scalapack_file}")
endif()

set_source_files_properties(exec.c PROPERTIES
  COMPILE_DEFINITIONS DROP_IN_VERSION="${PROJECT_VERSION_MAJOR}")

add_executable(weft_command main.c)
add_dependencies(weft_command weft_scalapack weft_scalapack64 weft_dbm weft_dbcsr)
target_link_libraries(weft_command PRIVATE weft_command_parts)
get_filename_component(manual ${weft_manual_folder} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH to_manual ${CMAKE_INSTALL_FULL_BINDIR} ${manual})
target_compile_definitions(weft_command PRIVATE MANUAL_FROM_COMMAND="${to_manual}")
set_target_properties(weft_command PROPERTIES OUTPUT_NAME weft
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/configs/queues DESTINATION ${CMAKE_INSTALL_DATADIR}/weft)

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_executable(weft_describe describe/describe.c)
  target_link_libraries(weft_describe PRIVATE weft_command_parts)
  set(schema ${CMAKE_CURRENT_BINARY_DIR}/job.schema.json)
  set(completion ${CMAKE_CURRENT_BINARY_DIR}/completion.bash)
  set(template ${CMAKE_CURRENT_SOURCE_DIR}/describe/completion.bash)
  add_custom_command(OUTPUT ${schema} ${completion} DEPENDS weft_describe ${template}
                     COMMAND weft_describe ${schema} ${template} ${completion})
  add_custom_target(weft_descriptions ALL DEPENDS ${schema} ${completion})
  install(FILES ${schema} DESTINATION ${CMAKE_INSTALL_DATADIR}/weft)
  install(FILES ${completion} RENAME weft
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
