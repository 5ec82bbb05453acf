# hone_embed_kernels(TARGET NAME name FILES kernel.cu... [INCLUDES folder...])
#
# Puts the kernels' files into TARGET, with all the headers that they include from beside themselves or from
# INCLUDES. TARGET can then include "name.h", and load `name("kernel.cu")`, spelt as in FILES.
function(hone_embed_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" NAME "FILES;INCLUDES")
  if(NOT arg_NAME MATCHES "^[A-Za-z_][A-Za-z0-9_]*$" OR NOT arg_FILES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Write hone_embed_kernels(TARGET NAME identifier FILES file... [INCLUDES folder...])")
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/hone_embedded/${target})
  set(output ${folder}/${arg_NAME}.cpp)
  file(CONFIGURE OUTPUT ${folder}/${arg_NAME}.h @ONLY CONTENT [[
#pragma once

#include <hone/engine.h>

/// An embedded file, with its headers. Throws hone::SourceError if there is none of that name.
hone::Source @arg_NAME@(std::string_view file);
]])
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_files.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DNAME=${arg_NAME} -DOUTPUT=${output} -DBASE=${CMAKE_CURRENT_SOURCE_DIR}
            "-DFILES=${arg_FILES}" "-DINCLUDES=${arg_INCLUDES}" -P ${script}
    DEPENDS ${script}
    DEPFILE ${output}.d
    COMMENT "Embedding the kernels of ${arg_NAME}"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
