# CPack runs this before it packs. Debian's Python looks only in dist-packages.
set(prefix ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
file(GLOB packages ${prefix}/lib/python*/site-packages)
if(CPACK_GENERATOR STREQUAL DEB AND packages)
  get_filename_component(python ${packages} DIRECTORY)
  file(RENAME ${packages} ${python}/dist-packages)
  file(RENAME ${python} ${prefix}/lib/python3)
endif()
