# libhone-c.so.1, which C programs link. The name of libhone.so changes with each release, since its C++ interface
# does, and this name stays.
#
# It is an ELF filter: it only lists the C functions, and the dynamic loader binds each call straight to the
# function of that name in libhone.so. Its own definitions never run.
file(GLOB c_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/engine/include/hone/c/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${c_headers})
set(definitions)
foreach(header IN LISTS c_headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "\nHONE_C_API [^(;]+" functions "${text}")
  foreach(function IN LISTS functions)
    string(REGEX MATCH "[a-z0-9_]+$" name "${function}")
    string(APPEND definitions "void ${name}(void) { __builtin_trap(); }\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/filter.c CONTENT "${definitions}")

add_library(hone_c SHARED ${CMAKE_CURRENT_BINARY_DIR}/filter.c)
add_library(hone::c ALIAS hone_c)
set_target_properties(hone_c PROPERTIES OUTPUT_NAME hone-c EXPORT_NAME c C_VISIBILITY_PRESET default
                                        INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
if(NOT SKBUILD)
  set_target_properties(hone_c PROPERTIES VERSION 1.${PROJECT_VERSION} SOVERSION 1)
endif()
target_link_options(hone_c PRIVATE LINKER:--filter=$<TARGET_SONAME_FILE_NAME:hone>)
target_include_directories(hone_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/engine/include>)
add_dependencies(hone_c hone)
