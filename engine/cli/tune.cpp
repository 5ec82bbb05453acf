// hone tune: many launches, on one or more devices, alone or beside other hosts.
#include <fmt/format.h>
#include <hone/error.h>

#include <chrono>
#include <future>

#include "engine/cli/commands.h"
#include "engine/cli/guards.h"
#include "engine/cli/launches.h"
#include "engine/cli/outputs.h"
#include "engine/cli/tune/device_tuner.h"

namespace hone::cli {
namespace {

constexpr const char* epilogue = R"(
Braces list values, as in x='f32[{1,16,256},4096]', n='{1..8}' or --set 'causal={true,false}'.
Several lists give every combination.

Examples:
  HONE_RECORD=launches.jsonl ./app && hone tune launches.jsonl --device all
  hone tune axpy.cu axpy x='f32[{1024,65536}]' y='f32[x.shape]' a=2 n=x.size

Run it again to go on where it was stopped. Run it on several hosts with one HONE_REMOTE to divide the work.

Exit status: 0 done, 1 a launch failed, 2 wrong usage.)";

struct TuneRequest {
  LaunchRequest launches;
  std::optional<std::string> device;
  std::optional<std::string> report;
  bool json = false;
};

std::vector<Device> choose_devices(const std::optional<std::string>& names) {
  if (!names) return {choose_device(names)};
  std::vector<Device> devices;
  if (*names == "all") {
    for (int i = 0; i < cuda_device_count(); ++i) devices.push_back(Device::cuda(i));
    return devices.empty() ? std::vector{Device::cpu()} : devices;
  }
  for (const std::string& name : CLI::detail::split(*names, ',')) {
    const Device device = choose_device(name);
    if (std::ranges::count(devices, device) == 0) devices.push_back(device);
  }
  return devices;
}

Settings settings_for_tuning() {
  Settings settings = Settings::from_environment();
  // A shell that is set up for the application may have any of these.
  settings.tune = TuneMode::on;
  settings.debug = false;
  settings.record.clear();
  settings.max_tunings = SIZE_MAX;
  return settings;
}

void tune(const TuneRequest& request) {
  const auto begin = std::chrono::steady_clock::now();
  std::vector<LaunchSpec> launches = read_launches(request.launches);
  // The op has a line of its own, which says that it is skipped.
  std::erase_if(launches, [](const LaunchSpec& launch) { return launch.op.has_value(); });
  const std::vector<Device> devices = choose_devices(request.device);
  const Page page(request.report);
  const Settings settings = settings_for_tuning();
  TuneResults results(launches);
  {
    // What kernels print would bury the results.
    const OutputDiversion diversion;
    TuneProgress progress(settings.log);
    const TuneTask task{launches, settings, request.json || request.report, results, progress};
    std::vector<std::future<void>> threads;
    threads.reserve(devices.size());
    for (const Device device : devices)
      threads.push_back(std::async(std::launch::async, [&task, device] { tune_on(device, task); }));
    for (std::future<void>& thread : threads) thread.get();
  }
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
  if (request.report) page.write(results.reports());
  print_output(request.json ? results.to_json(seconds) : results.to_summary(seconds));
  if (const std::size_t failed = results.count(TuneResult::Outcome::failed); failed != 0)
    throw Error(fmt::format("{} launch{} failed", failed, failed == 1 ? "" : "es"));
}

}  // namespace

void add_tune_command(CLI::App& program) {
  const auto request = std::make_shared<TuneRequest>();
  CLI::App& command = *program.add_subcommand("tune", "Tune recorded launches, or a kernel at many shapes");
  add_launch_options(command, request->launches);
  command
      .add_option("--device", request->device,
                  "One, a list, or all GPUs. Default: cuda:0 if there is one, else cpu")
      ->option_text("cpu|cuda[:N],...|all");
  command.add_option("--report", request->report, "Write a page that draws the results")
      ->option_text("F.html");
  command.add_flag("--json", request->json, "Print one JSON object, with a report for each launch");
  command.footer(std::string(value_forms) + epilogue);
  command.callback([request] { tune(*request); });
}

}  // namespace hone::cli
