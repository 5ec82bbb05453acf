hone_bench(sweep main.cpp)
target_compile_definitions(bench-sweep PRIVATE HONE_PROGRAM="$<TARGET_FILE:hone_cli>")
add_dependencies(bench-sweep hone_cli)
