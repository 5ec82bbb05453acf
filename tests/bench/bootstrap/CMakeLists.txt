hone_bench(bootstrap main.cpp)
target_link_libraries(bench-bootstrap PRIVATE example_tfhe)
