hone_test(search hone_tune)
target_sources(test-search PRIVATE ${PROJECT_SOURCE_DIR}/tests/bench/search/table.cpp)
