hone_part(hone_capi)
target_link_libraries(hone_capi PRIVATE hone_dispatch)
target_compile_definitions(hone_capi PRIVATE HONE_VERSION="${PROJECT_VERSION}")
# It is built on the C++ interface, whose functions it finds in libhone.so.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/engine/api ${PROJECT_BINARY_DIR}/parts/hone_capi/engine/api SYMBOLIC)
