python_test(install ENVIRONMENT CMAKE=${CMAKE_COMMAND} SCALAPACK=${ScaLAPACK_LIBRARY}
            CPACK_SOURCE=${PROJECT_BINARY_DIR}/CPackSourceConfig.cmake VERSION=${PROJECT_VERSION}
            HAS_FORTRAN=${weft_has_fortran})
