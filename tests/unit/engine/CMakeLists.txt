hone_test(engine hone_kernel)
