find_path(HONE_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(HONE_HIREDIS_INCLUDE_DIR hiredis/hiredis.h REQUIRED)
find_library(HONE_HIREDIS_LIBRARY hiredis REQUIRED)
find_path(HONE_SODIUM_INCLUDE_DIR sodium.h REQUIRED)
find_library(HONE_SODIUM_LIBRARY sodium REQUIRED)

hone_part(hone_cache)
target_include_directories(hone_cache SYSTEM PRIVATE ${HONE_XXHASH_INCLUDE_DIR} ${HONE_HIREDIS_INCLUDE_DIR}
                                                     ${HONE_SODIUM_INCLUDE_DIR})
target_link_libraries(hone_cache PRIVATE ${HONE_HIREDIS_LIBRARY} ${HONE_SODIUM_LIBRARY})
