# `./dev fuzz` links these with libFuzzer and the sanitizers. Here they are only kept compiling.
add_library(hone_fuzz_targets OBJECT bundle.cpp entry.cpp)
target_include_directories(hone_fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(hone_fuzz_targets PRIVATE hone_stored)
