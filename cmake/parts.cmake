set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
if(HONE_SANITIZE)
  include(cmake/sanitize.cmake)
endif()

# The build tree has the layout of an installation: bin/, lib/, and lib/hone/ for the worker and
# the plug-ins, which the library finds beside itself.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(HONE_PRIVATE_DIR ${PROJECT_BINARY_DIR}/lib/hone)

# Designated initializers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${HONE_WERROR}>:-Werror>)
# Build ids tell one build of a compiler from another in cache keys.
add_link_options(LINKER:--build-id)

# hone_part(TARGET [FOLDER...]): a static library of the sources in the given folders (default: the
# current one). Those who link it, and only they, can include its headers, by their path from the
# project's root.
function(hone_part target)
  set(folders ${ARGN})
  if(NOT folders)
    set(folders .)
  endif()
  add_library(${target} STATIC)
  set(view ${PROJECT_BINARY_DIR}/parts/${target})
  foreach(folder IN LISTS folders)
    get_filename_component(folder ${folder} ABSOLUTE)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    target_sources(${target} PRIVATE ${sources})
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${folder})
    get_filename_component(parent ${view}/${name} DIRECTORY)
    file(MAKE_DIRECTORY ${parent})
    file(CREATE_LINK ${folder} ${view}/${name} SYMBOLIC)
  endforeach()
  target_include_directories(${target} PUBLIC ${view})
  target_link_libraries(${target} PUBLIC fmt::fmt)
endfunction()
