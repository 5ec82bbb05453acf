# The readers of the command line and of .npy files. They take only headers from hone_types: the
# program gets its code from libhone.so, as any user does.
hone_part(hone_cli_input input)
target_include_directories(hone_cli_input PUBLIC $<TARGET_PROPERTY:hone_types,INTERFACE_INCLUDE_DIRECTORIES>)

set(view ${PROJECT_BINARY_DIR}/parts/hone_cli)
file(MAKE_DIRECTORY ${view}/engine)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/engine/cli SYMBOLIC)

file(GLOB sources CONFIGURE_DEPENDS *.cpp cache/*.cpp report/*.cpp)
add_executable(hone_cli ${sources})
set_target_properties(hone_cli PROPERTIES OUTPUT_NAME hone)
target_include_directories(hone_cli PRIVATE ${view})
target_compile_definitions(hone_cli PRIVATE HONE_VERSION="${PROJECT_VERSION}")
target_link_libraries(hone_cli PRIVATE hone_cli_input hone::hone hone_stored CLI11::CLI11)
