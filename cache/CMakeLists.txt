# Each stage can include only those above it.
hone_part(hone_cache_io io)

hone_part(hone_cache_format format)
target_include_directories(hone_cache_format SYSTEM PRIVATE ${HONE_XXHASH_INCLUDE_DIR} ${HONE_SODIUM_INCLUDE_DIR})
target_link_libraries(hone_cache_format PUBLIC hone_cache_io PRIVATE ${HONE_SODIUM_LIBRARY})

hone_part(hone_cache_stores stores)
# Of the back ends it takes only the place where hone's programs are installed.
target_link_libraries(hone_cache_stores PUBLIC hone_cache_format PRIVATE hone_backend_base)

hone_part(hone_cache_lookup lookup)
target_link_libraries(hone_cache_lookup PUBLIC hone_cache_stores)

add_library(hone_cache ALIAS hone_cache_lookup)

if(HONE_REMOTE_CACHE)
  add_subdirectory(client)
  add_dependencies(hone_cache_lookup hone-remote)
endif()
