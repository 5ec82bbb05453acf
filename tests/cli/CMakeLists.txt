if(TARGET hone_cli)
  hone_test(cli hone_cli_input hone::hone)
  add_executable(version1-launches launches/main.cpp)
  target_link_libraries(version1-launches PRIVATE hone::hone)
  target_compile_options(version1-launches PRIVATE -O0)
  add_executable(shipped-app shipped/main.cpp)
  target_link_libraries(shipped-app PRIVATE hone::hone)
  target_compile_options(shipped-app PRIVATE -O0)
  add_dependencies(test-cli hone_cli version1-launches shipped-app)
  target_compile_definitions(test-cli PRIVATE HONE_PROGRAM="$<TARGET_FILE:hone_cli>" HONE_VERSION="${PROJECT_VERSION}"
                                              HONE_LAUNCHES_PROGRAM="$<TARGET_FILE:version1-launches>"
                                              HONE_SHIPPED_PROGRAM="$<TARGET_FILE:shipped-app>"
                                              HONE_HAS_CPU=$<BOOL:${HONE_HAS_CPU}>)
endif()
if(HONE_HAS_CUDA)
  set(stand_in_folder ${PROJECT_BINARY_DIR}/tests/driver)
  add_dependencies(test-cli hone_driver_stand_in)
endif()
target_compile_definitions(test-cli PRIVATE HONE_STAND_IN_FOLDER="${stand_in_folder}")
