# `cpack` in the build folder makes a .deb of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The hone project")
set(CPACK_PACKAGE_DESCRIPTION "hone specializes CUDA C++ templates on their arguments, tunes them and caches
the results. One source runs on NVIDIA GPUs and on the CPU.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
