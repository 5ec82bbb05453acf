if(TARGET hone_cli)
  hone_test(cli hone_cli_input hone::hone)
  add_dependencies(test-cli hone_cli)
  target_compile_definitions(test-cli PRIVATE HONE_PROGRAM="$<TARGET_FILE:hone_cli>" HONE_VERSION="${PROJECT_VERSION}"
                                              HONE_HAS_CPU=$<BOOL:${HONE_HAS_CPU}>)
endif()
