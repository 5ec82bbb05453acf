hone_test(fleet hone::hone hone_cache)
target_compile_definitions(test-fleet PRIVATE HONE_HAS_CPU=$<BOOL:${HONE_HAS_CPU}>)
