#include "engine/cli/cache/machine_code.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstdio>

#include "cache/io/descriptor.h"

namespace hone::cli {

std::string disassemble(std::string_view code) {
  // Without close-on-exec, so that objdump can open it.
  const cache::Descriptor file(memfd_create("kernel.o", 0));
  std::string text;
  if (file && write(file.get(), code.data(), code.size()) == std::ssize(code)) {
    const std::string command =
        fmt::format("objdump -d -C --no-show-raw-insn /dev/fd/{} 2>/dev/null", file.get());
    // NOLINTNEXTLINE(bugprone-command-processor): all that varies in the command is a number.
    if (FILE* pipe = popen(command.c_str(), "r")) {
      for (int c = 0; (c = std::fgetc(pipe)) != EOF;) text += static_cast<char>(c);
      pclose(pipe);
    }
  }
  const std::size_t start = text.find("Disassembly");
  return start == std::string::npos ? "(install binutils' objdump to see it)\n" : text.substr(start);
}

}  // namespace hone::cli
