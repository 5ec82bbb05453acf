hone_test(frontend hone_frontend)
