# Finds cuda.h and nvrtc.h, whose folders are all that the build needs of CUDA. Sets HONE_HAS_CUDA,
# HONE_CUDA_INCLUDE_DIR (the folders of both headers) and nvrtc_root.
set(HONE_HAS_CUDA OFF CACHE INTERNAL "")
set(HONE_CUDA_INCLUDE_DIR "" CACHE INTERNAL "")
if(NOT HONE_CUDA)
  return()
endif()

set(roots ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH})
find_program(nvcc nvcc NO_CACHE)
if(nvcc)
  file(REAL_PATH ${nvcc} nvcc)
  get_filename_component(nvcc_root ${nvcc}/../.. ABSOLUTE)
  list(APPEND roots ${nvcc_root})
endif()
list(APPEND roots /usr/local/cuda /opt/cuda)
# pip's build environment is among these.
list(TRANSFORM CMAKE_PREFIX_PATH APPEND /nvidia OUTPUT_VARIABLE wheels)
list(APPEND roots ${wheels})

# NVIDIA's wheels unpack to nvidia/cu13, or for CUDA 12 to nvidia/cuda_runtime and nvidia/cuda_nvrtc.
set(suffixes include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include targets/sbsa-linux/include
             cu13/include cuda_runtime/include cuda_nvrtc/include ../cuda_runtime/include ../cuda_nvrtc/include)
set(folders)
foreach(root IN LISTS roots)
  list(TRANSFORM suffixes PREPEND ${root}/ OUTPUT_VARIABLE candidates)
  list(APPEND folders ${candidates})
endforeach()
find_path(HONE_CUDA_H_DIR cuda.h HINTS ${folders})
find_path(HONE_NVRTC_H_DIR nvrtc.h HINTS ${HONE_CUDA_H_DIR} ${folders})
mark_as_advanced(HONE_CUDA_H_DIR HONE_NVRTC_H_DIR)

if(NOT HONE_CUDA_H_DIR OR NOT HONE_NVRTC_H_DIR)
  message(STATUS "hone: no CUDA back end: cuda.h and nvrtc.h were not found (set CUDAToolkit_ROOT)")
  return()
endif()
file(STRINGS ${HONE_CUDA_H_DIR}/cuda.h version REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "[0-9]+" version "${version}")
if(NOT version GREATER_EQUAL 12000)
  message(STATUS "hone: no CUDA back end: ${HONE_CUDA_H_DIR}/cuda.h is older than CUDA 12")
  return()
endif()

set(folders ${HONE_CUDA_H_DIR} ${HONE_NVRTC_H_DIR})
list(REMOVE_DUPLICATES folders)
set(HONE_HAS_CUDA ON CACHE INTERNAL "")
set(HONE_CUDA_INCLUDE_DIR "${folders}" CACHE INTERNAL "")
# A wheel is used elsewhere, and its build environment is a temporary folder that anyone could make again.
if(NOT SKBUILD)
  get_filename_component(nvrtc_root ${HONE_NVRTC_H_DIR} DIRECTORY)
endif()
message(STATUS "hone: CUDA back end, with the headers in ${folders}")
