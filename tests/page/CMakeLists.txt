# The page of `--report`, in Chromium.
if(NOT HONE_PYTHON OR NOT HONE_HAS_CPU OR HONE_SANITIZE)
  return()
endif()
add_executable(draw-page draw_page.cpp)
target_link_libraries(draw-page PRIVATE hone_cli_page)
add_dependencies(draw-page hone_cli)
target_compile_options(draw-page PRIVATE -O0)
add_test(NAME page COMMAND ${HONE_PYTHON_PROGRAM} -B -m pytest -q tests/page WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(page PROPERTIES TIMEOUT 300 SKIP_REGULAR_EXPRESSION "SKIPPED"
                                     ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
