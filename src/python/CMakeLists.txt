# The package is plain Python, with a link to the library.

set(generated ${CMAKE_CURRENT_BINARY_DIR}/constants.py ${CMAKE_CURRENT_BINARY_DIR}/signatures.py)
add_custom_command(OUTPUT ${generated}
  COMMAND ${weft_generator} python . DEPENDS ${weft_generator_inputs})
add_custom_target(weft_python DEPENDS ${generated})
add_dependencies(weft weft_python)

set(python python${Python3_VERSION_MAJOR}.${Python3_VERSION_MINOR})
set(WEFT_PYTHON_DIR lib/${python}/site-packages CACHE STRING
    "Where the Python package is installed, under the prefix")

# In the build tree it consists of links, so that PYTHONPATH=build/python works.
set(library libweft.so.${PROJECT_VERSION_MAJOR})
set(package ${PROJECT_BINARY_DIR}/python/weft)
file(GLOB files CONFIGURE_DEPENDS weft/*.py weft/py.typed)
list(APPEND files ${generated})
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
foreach(file ${files} ${PROJECT_BINARY_DIR}/lib/${library})
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

get_filename_component(installed ${WEFT_PYTHON_DIR}/weft ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH to_library ${installed} ${CMAKE_INSTALL_FULL_LIBDIR}/${library})
file(CREATE_LINK ${to_library} ${CMAKE_CURRENT_BINARY_DIR}/${library} SYMBOLIC)
install(FILES ${files} ${CMAKE_CURRENT_BINARY_DIR}/${library} DESTINATION ${WEFT_PYTHON_DIR}/weft)
