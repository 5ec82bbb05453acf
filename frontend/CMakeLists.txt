add_subdirectory(types)

hone_part(hone_frontend)
target_link_libraries(hone_frontend PUBLIC hone_types)
