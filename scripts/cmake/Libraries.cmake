# Makes the shared library NAME from object files and, with WEFT_STATIC, NAME_static. Objects after
# SHARED or STATIC go into only that one.
function(weft_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 only "" "" "SHARED;STATIC")
  add_library(${name} SHARED ${only_UNPARSED_ARGUMENTS} ${only_SHARED})
  set_target_properties(${name} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  set(targets ${name})

  if(WEFT_STATIC)
    # An archive ignores visibility, and internal names are short enough to clash with a program's.
    # Once the objects are one, those names can be made local to it.
    set(merged ${CMAKE_CURRENT_BINARY_DIR}/${name}_merged.o)
    set(parts ${only_UNPARSED_ARGUMENTS} ${only_STATIC})
    string(REGEX REPLACE "\\$<TARGET_OBJECTS:([^>]*)>" "\\1" object_targets "${parts}")
    add_custom_command(OUTPUT ${merged}
      COMMAND ${CMAKE_LINKER} -r -o ${merged} ${parts}
      COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged}
      DEPENDS ${object_targets} ${parts} COMMAND_EXPAND_LISTS VERBATIM)
    add_library(${name}_static STATIC ${merged})
    set_target_properties(${name}_static PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C)
    list(APPEND targets ${name}_static)
  endif()

  foreach(target ${targets})
    string(REGEX REPLACE "^weft_(pblas|scalapack|dbm|dbcsr|fortran)" "\\1" public_name ${target})
    add_library(weft::${public_name} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${public_name}
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    target_include_directories(${target} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  endforeach()
endfunction()

# Makes a program that links the drop-in NAME keep it, through an object file that needs SYMBOL.
function(weft_keep_linked name symbol)
  add_library(${name}_keep OBJECT ${PROJECT_SOURCE_DIR}/src/dropin/keep_linked.c)
  target_compile_definitions(${name}_keep PRIVATE KEPT=${symbol})
  target_compile_options(${name}_keep PRIVATE -fno-lto)
  set(folder ${CMAKE_INSTALL_LIBDIR}/weft)
  install(FILES $<TARGET_OBJECTS:${name}_keep> DESTINATION ${folder} RENAME ${name}_keep.o)
  if(NOT IS_ABSOLUTE ${folder})
    set(folder $<INSTALL_PREFIX>/${folder})
  endif()
  foreach(target ${name} ${name}_static)
    if(TARGET ${target})
      add_dependencies(${target} ${name}_keep)
      target_link_options(${target} INTERFACE $<BUILD_INTERFACE:$<TARGET_OBJECTS:${name}_keep>>
                          $<INSTALL_INTERFACE:${folder}/${name}_keep.o>)
    endif()
  endforeach()
endfunction()
