hone_bench(cache main.cpp)
target_link_libraries(bench-cache PRIVATE hone_stored)
target_compile_definitions(bench-cache PRIVATE HONE_PROGRAM="$<TARGET_FILE:hone_cli>")
add_dependencies(bench-cache hone_cli)
