hone_part(hone_cache)
target_include_directories(hone_cache SYSTEM PRIVATE ${HONE_XXHASH_INCLUDE_DIR} ${HONE_HIREDIS_INCLUDE_DIR}
                                                     ${HONE_SODIUM_INCLUDE_DIR})
target_link_libraries(hone_cache PRIVATE ${HONE_HIREDIS_LIBRARY} ${HONE_SODIUM_LIBRARY})
