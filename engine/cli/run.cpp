// hone run: one launch of a kernel, with arguments from the command line.
#include <hone/hone.h>

#include "engine/cli/commands.h"
#include "engine/cli/guards.h"
#include "engine/cli/launches.h"
#include "engine/cli/outputs.h"
#include "engine/cli/report/report.h"
#include "engine/cli/tune/results.h"

namespace hone::cli {
namespace {

constexpr const char* epilogue = R"(

Example:
  hone run axpy.cu axpy y=@y.npy x='f32[4096]' a=2 n=4096 --save y=result.npy

Exit status: 0 done, 1 failed, 2 wrong usage.)";

/// The command line, as typed.
struct RunRequest {
  std::string file;
  std::string kernel;
  LaunchRequest launch;
  std::optional<std::string> device;
  std::vector<std::string> saves;
  std::optional<std::string> report;
  bool json = false;
};

void run(RunRequest request) {
  // First all that is quick to check, so that a mistake costs no wait and changes nothing.
  request.launch.words.insert(request.launch.words.begin(), {request.file, request.kernel});
  const LaunchSpec launch = read_launch(request.launch);
  const Device device = choose_device(request.device);
  const Page page(request.report);
  Outputs outputs(request.saves, launch.arguments, page);
  Settings settings = Settings::from_environment();
  settings.specialize = launch.specialize.value_or(settings.specialize);
  settings.synthetic_data = has_random_integers(launch);
  // A debugger would stay with the parent.
  if (!device.is_cuda() && !settings.debug) continue_under_watch();

  Report report;
  {
    // What a kernel prints would spoil the JSON.
    std::optional<OutputDiversion> diversion;
    if (request.json) diversion.emplace();
    const Engine engine(settings);
    const Kernel kernel = load_kernel(engine, *launch.kernel).on(device);
    check_names(kernel, launch.arguments);
    check_device(device);
    const Arguments arguments(kernel.parameters(), launch.arguments, device);
    // Timed first, so that the copies are of the inputs and not of the results.
    report = examine(engine, kernel, arguments.list());
    report.label = label_of(launch);
    kernel.launch_list(arguments.list());
    synchronize(device);
    outputs.gather(arguments);
  }
  // Only now is anything written: a kernel's stray write may come to light when memory is freed.
  outputs.stage();
  if (request.report) page.write({to_value(report)});
  print_output(request.json ? to_json(report) : to_summary(report));
  outputs.commit();
}

}  // namespace

void add_run_command(CLI::App& program) {
  const auto request = std::make_shared<RunRequest>();
  CLI::App& command =
      *program.add_subcommand("run", "Launch a kernel once, compiling and tuning it if need be");
  command.add_option("FILE", request->file, "The CUDA C++ source")->required()->option_text(" ");
  command.add_option("KERNEL", request->kernel, "The kernel's name")->required()->option_text(" ");
  command.add_option("ARGUMENTS", request->launch.words, "One for each parameter, in any order")
      ->option_text("NAME=VALUE");
  command.add_option("--device", request->device, "Default: cuda:0 if there is one, else cpu")
      ->option_text("cpu|cuda[:N]");
  add_kernel_options(command, request->launch);
  command.add_option("--save", request->saves, "Write a tensor as the launch leaves it")
      ->option_text("NAME=F.npy")
      ->allow_extra_args(false);
  command.add_option("--report", request->report, "Write a page that draws the tuning")
      ->option_text("F.html");
  command.add_flag("--json", request->json,
                   "Print one JSON object; what the kernel prints goes to standard error");
  command.footer(std::string(value_forms) + epilogue);
  command.callback([request] { run(*request); });
}

}  // namespace hone::cli
