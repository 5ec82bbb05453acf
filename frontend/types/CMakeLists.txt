hone_part(hone_types)
target_include_directories(hone_types PUBLIC include)
target_include_directories(hone_types SYSTEM PUBLIC ${HONE_UTFCPP_INCLUDE_DIR})
target_link_libraries(hone_types PRIVATE nlohmann_json::nlohmann_json)
