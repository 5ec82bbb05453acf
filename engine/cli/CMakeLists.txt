# The readers of the command line, of launch files and of .npy files.
hone_part(hone_cli_input input)
target_include_directories(hone_cli_input PUBLIC ../include)
target_link_libraries(hone_cli_input PUBLIC hone_frontend_expressions)

set(view ${PROJECT_BINARY_DIR}/parts/hone_cli)
file(MAKE_DIRECTORY ${view}/engine)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/engine/cli SYMBOLIC)

file(GLOB sources CONFIGURE_DEPENDS *.cpp cache/*.cpp report/*.cpp tune/*.cpp)
add_executable(hone_cli ${sources})
set_target_properties(hone_cli PROPERTIES OUTPUT_NAME hone)
target_include_directories(hone_cli PRIVATE ${view})
target_compile_definitions(hone_cli PRIVATE HONE_VERSION="${PROJECT_VERSION}")
target_link_libraries(hone_cli PRIVATE hone_cli_input hone::hone hone_stored hone_sweep CLI11::CLI11)

# The style and the scripts of a report's page, as two string literals.
foreach(name style.css elements.js charts.js launch.js map.js shapes.js main.js)
  file(READ report/page/${name} text)
  string(REGEX REPLACE ".*[.]" "page_" variable ${name})
  string(APPEND ${variable} "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page/${name})
endforeach()
file(CONFIGURE OUTPUT page/style.css.inc CONTENT "R\"page(@page_css@)page\"\n" @ONLY)
file(CONFIGURE OUTPUT page/script.js.inc CONTENT "R\"page(@page_js@)page\"\n" @ONLY)

add_library(hone_cli_page STATIC report/page/page.cpp)
target_include_directories(hone_cli_page PUBLIC ${view} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}
                                         $<TARGET_PROPERTY:hone_types,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(hone_cli_page PRIVATE HONE_VERSION="${PROJECT_VERSION}")
target_link_libraries(hone_cli_page PUBLIC hone::hone PRIVATE fmt::fmt)
target_link_libraries(hone_cli PRIVATE hone_cli_page)
