hone_part(hone_types)
target_include_directories(hone_types PUBLIC include)
target_link_libraries(hone_types PRIVATE nlohmann_json::nlohmann_json)
