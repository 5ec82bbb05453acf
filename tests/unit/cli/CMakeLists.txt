if(TARGET hone_cli_input)
  hone_test(cli-input hone_cli_input hone_types fmt::fmt)
endif()
