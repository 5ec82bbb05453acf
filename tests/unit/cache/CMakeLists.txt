hone_test(cache hone_cache)
