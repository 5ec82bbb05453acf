# The build step of hone_embed_kernels. Writes OUTPUT, and OUTPUT.d with all that it read.
cmake_minimum_required(VERSION 3.22)

# Each file has a name, by which hone will seek it, and a path at the same place in the other list.
set(names)
set(paths)
macro(add name path)
  cmake_path(SET normal NORMALIZE "${name}")
  if(NOT normal IN_LIST names)
    list(APPEND names "${normal}")
    list(APPEND paths "${path}")
  endif()
endmacro()

# Where a kernel's `#include` looks after the includer's own folder.
set(name_folders)
set(path_folders)
foreach(file IN LISTS FILES)
  cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY "${BASE}" OUTPUT_VARIABLE path)
  if(NOT EXISTS "${path}")
    message(FATAL_ERROR "hone_embed_kernels: there is no file ${path}")
  endif()
  add("${file}" "${path}")
  cmake_path(APPEND file ".." OUTPUT_VARIABLE name_folder)
  cmake_path(GET path PARENT_PATH path_folder)
  list(APPEND name_folders "${name_folder}")
  list(APPEND path_folders "${path_folder}")
endforeach()
foreach(folder IN LISTS INCLUDES)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${BASE}")
  list(APPEND name_folders ".")
  list(APPEND path_folders "${folder}")
endforeach()

set(entries)
set(dependencies)
set(index 0)
list(LENGTH names count)
while(index LESS count)
  list(GET names ${index} name)
  list(GET paths ${index} path)
  cmake_path(GET path PARENT_PATH own_folder)
  # Every branch of a condition counts, since a config may decide it.
  file(READ "${path}" text)
  string(REGEX REPLACE "\\\\[ \t]*\r?\n" "" text "${text}")
  set(gap "([ \t]|/\\*[^*]*\\*/)*")
  string(REGEX REPLACE "#${gap}include${gap}" "#include" text "${text}")
  string(REGEX MATCHALL "#include[\"<][^\">\r\n;]+" inclusions "${text}")
  foreach(inclusion IN LISTS inclusions)
    string(SUBSTRING "${inclusion}" 9 -1 header)
    set(its_names "${name}/.." ${name_folders})
    set(its_paths "${own_folder}" ${path_folders})
    foreach(name_folder path_folder IN ZIP_LISTS its_names its_paths)
      if(EXISTS "${path_folder}/${header}" AND NOT IS_DIRECTORY "${path_folder}/${header}")
        add("${name_folder}/${header}" "${path_folder}/${header}")
      endif()
    endforeach()
  endforeach()

  file(READ "${path}" digits HEX)
  string(LENGTH "${digits}" size)
  math(EXPR size "${size} / 2")
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
  string(APPEND entries "    {R\"(${name})\", {\"${bytes}\", ${size}}},\n")
  string(REGEX REPLACE "([ #])" "\\\\\\1" escaped "${path}")
  string(APPEND dependencies " ${escaped}")
  math(EXPR index "${index} + 1")
  list(LENGTH names count)
endwhile()

file(CONFIGURE OUTPUT "${OUTPUT}" @ONLY CONTENT [[
// Made by hone_embed_kernels.
#include "@NAME@.h"

#include <hone/error.h>

#pragma GCC diagnostic ignored "-Woverlength-strings"

hone::Source @NAME@(std::string_view file) {
  const std::map<std::string, std::string> all = {
@entries@  };
  const auto found = all.find(std::filesystem::path(file).lexically_normal());
  if (found != all.end()) return {found->first, found->second, all};
  std::string message = "'" + std::string(file) + "' is not embedded in @NAME@, which has:";
  for (const auto& entry : all) message += " " + entry.first;
  throw hone::SourceError(message);
}
]])
file(TOUCH "${OUTPUT}")
string(REGEX REPLACE "([ #])" "\\\\\\1" escaped "${OUTPUT}")
file(WRITE "${OUTPUT}.d" "${escaped}:${dependencies}\n")
