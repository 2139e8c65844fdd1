# The program that scripts/race starts for each contender. It is not installed.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(racer ${sources})
target_link_libraries(racer PRIVATE weft_command_parts)
