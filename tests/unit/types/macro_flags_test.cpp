#include "frontend/types/macro_flags.h"

#include "support/testing.h"

TEST_CASE("each spelling of a macro's flag is read, and a flag's argument is no flag") {
  const std::vector<std::string> flags{"-DA=1", "--fmad=false",       "-D", "B",   "--define-macro=C(x)=x",
                                       "-UA",   "--undefine-macro B", "-U", "-DE", "-D"};
  std::string read;
  for (const auto& [defines, text] : hone::detail::macro_flags(flags)) read += (defines ? " +" : " !") + text;
  CHECK(read == " +A=1 +B +C(x)=x !A !B !-DE");
}
