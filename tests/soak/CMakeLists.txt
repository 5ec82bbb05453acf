# A sanitizer keeps freed memory, which would look like growth.
if(HONE_HAS_CPU AND NOT HONE_SANITIZE)
  hone_test(soak hone::hone)
  target_compile_options(test-soak PRIVATE -O1)
endif()
