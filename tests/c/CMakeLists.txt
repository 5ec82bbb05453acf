file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(test-c ${sources})
set_target_properties(test-c PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
# The headers must pass the warnings that a careful user has on.
target_compile_options(test-c PRIVATE -pedantic-errors -Wconversion -Wcast-qual -Wstrict-prototypes -Wundef)
target_compile_definitions(test-c PRIVATE _GNU_SOURCE)
target_link_libraries(test-c PRIVATE hone::c Threads::Threads ${CMAKE_DL_LIBS})
hone_test_on_each_device(c)
