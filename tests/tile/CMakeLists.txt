hone_test_program(tile hone::hone hone_stored)
target_sources(test-tile PRIVATE ../integration/fixture.cpp)
hone_test_on_each_device(tile)
