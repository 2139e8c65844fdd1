python_test(race_tables)

add_library(crashing_peer MODULE crashing_peer.c)
python_test(race_heat ENVIRONMENT BUILD=${PROJECT_BINARY_DIR} SCALAPACK=${ScaLAPACK_LIBRARY}
            CRASHING_PEER=$<TARGET_FILE:crashing_peer>)
