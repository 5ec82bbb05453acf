if(HONE_REMOTE_CACHE)
  hone_test(fleet hone::hone hone_cache)
  add_dependencies(test-fleet hone_cli)
  target_compile_definitions(test-fleet PRIVATE HONE_HAS_CPU=$<BOOL:${HONE_HAS_CPU}>
                                                HONE_PROGRAM="$<TARGET_FILE:hone_cli>")
endif()
