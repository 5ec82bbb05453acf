hone_test(trial hone_trial)
