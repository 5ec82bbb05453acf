# The text and its digests are separate object files, so that a program which needs only the digests
# does not carry the text.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS common/* cpu/* cuda/*)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/text.cpp ${CMAKE_CURRENT_BINARY_DIR}/digests.cpp)
# The list is a dependency too: removing a header changes no other file.
file(CONFIGURE OUTPUT headers.txt CONTENT "${headers}")
add_custom_command(
  OUTPUT ${generated}
  COMMAND ${CMAKE_COMMAND} -DFROM=${CMAKE_CURRENT_SOURCE_DIR} -DTO=${CMAKE_CURRENT_BINARY_DIR}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${CMAKE_CURRENT_BINARY_DIR}/headers.txt ${headers}
  COMMENT "Embedding the headers that kernels include"
  VERBATIM)

add_library(hone_builtin_headers STATIC ${generated})
target_include_directories(hone_builtin_headers PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(hone_builtin_headers PUBLIC hone_types)
