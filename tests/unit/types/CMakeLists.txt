hone_test(types hone_types)
