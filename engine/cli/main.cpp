#include <fcntl.h>
#include <unistd.h>

#include <iostream>

#include "engine/cli/commands.h"
#include "engine/cli/input/usage_error.h"

namespace {

enum ExitStatus : std::uint8_t { done = 0, failed = 1, wrong_usage = 2 };

/// A closed standard stream would pass its number to the next file opened, and messages would go
/// into that file. Its stand-in is read-only, so that writing still fails.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

ExitStatus refuse(const CLI::App& program, const std::string& cause) {
  const std::vector<CLI::App*> chosen = program.get_subcommands();
  const std::string command = chosen.empty() ? "hone" : "hone " + chosen.front()->get_name();
  std::cerr << "hone: error: " << cause << "\nSee '" << command << " --help'.\n";
  return wrong_usage;
}

ExitStatus run_program(int count, char** words) {
  CLI::App program("Runs CUDA C++ templates on a GPU or the CPU, compiled and tuned for their arguments.",
                   "hone");
  program.set_version_flag("--version", "hone " HONE_VERSION);
  program.require_subcommand(0, 1);
  hone::cli::add_run_command(program);
  hone::cli::add_tune_command(program);
  hone::cli::add_build_command(program);
  hone::cli::add_cache_command(program);
  hone::cli::add_doctor_command(program);
  // Set last, or the subcommands would inherit it.
  program.footer(
      "Example:\n"
      "  hone run axpy.cu axpy y=@y.npy x='f32[4096]' a=2 n=4096 --save y=result.npy");
  try {
    program.parse(count, words);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return done;
  } catch (const CLI::ParseError& error) {
    return refuse(program, error.what());
  } catch (const hone::cli::UsageError& error) {
    return refuse(program, error.what());
  }
  return program.get_subcommands().empty() ? refuse(program, "a subcommand is missing") : done;
}

}  // namespace

int main(int count, char** words) {
  occupy_closed_streams();
  try {
    return run_program(count, words);
  } catch (const std::bad_alloc&) {
    std::cerr << "hone: error: out of memory; use smaller tensors\n";
  } catch (const std::exception& error) {
    std::cerr << "hone: error: " << error.what() << '\n';
  }
  return failed;
}
