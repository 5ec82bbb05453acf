hone_test(tune hone_tune)
