find_path(HONE_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

hone_part(hone_cache)
target_include_directories(hone_cache SYSTEM PRIVATE ${HONE_XXHASH_INCLUDE_DIR})
