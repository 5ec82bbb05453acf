// hone run: one launch of a kernel, with arguments from the command line.
#include <fmt/format.h>
#include <hone/hone.h>

#include <csignal>
#include <cstdio>

#include "engine/cli/arguments.h"
#include "engine/cli/commands.h"
#include "engine/cli/guards.h"
#include "engine/cli/input/usage_error.h"
#include "engine/cli/outputs.h"
#include "engine/cli/report/report.h"

namespace hone::cli {
namespace {

constexpr const char* epilogue = R"(A VALUE is one of:
  42  -7  0xFF      an integer, from -2^63 to 2^64 - 1
  2.5  1e-3  inf    a float (f64)
  1.5-2j            a complex number (c128)
  true  false  null a bool, or a null pointer
  @x.npy            a tensor from a NumPy file
  bf16@x.npy        the same, for a dtype that NumPy lacks (bf16 and fp8)
  'f32[1024,64]'    a random tensor, seeded by its NAME: floats from -1 to 1, integers from 0 to 15
  '(2,3,4)'  '{}'   a list of values, or a struct that needs no field

Give a struct, a list or a pack member by member, as p.x=VALUE or 'xs[0]=VALUE'.

Example:
  hone run axpy.cu axpy y=@y.npy x='f32[4096]' a=2 n=4096 --save y=result.npy

Exit status: 0 done, 1 failed, 2 wrong usage.)";

/// The command line, as typed.
struct Request {
  std::string file;
  std::string kernel;
  std::vector<std::string> arguments;
  std::optional<std::string> device;
  std::vector<std::string> options;
  std::optional<std::string> config;
  std::vector<std::string> directives;
  std::string signature;
  std::string compiler;
  std::vector<std::string> link;
  std::vector<std::string> includes;
  std::vector<std::string> defines;
  std::vector<std::string> saves;
  std::optional<std::string> specialize;
  bool json = false;
};

template <class Parsed>
std::map<std::string, Parsed> parse_each(const std::vector<std::string>& words, std::string_view form,
                                         Parsed (*parse)(const Assignment&)) {
  std::map<std::string, Parsed> parsed;
  for (const std::string& word : words) {
    const Assignment assignment = parse_assignment(word, form);
    if (!parsed.emplace(assignment.name, parse(assignment)).second) {
      throw UsageError(fmt::format("'{}' is given twice; remove one", assignment.name));
    }
  }
  return parsed;
}

Device choose_device(const std::optional<std::string>& name) {
  if (!name) return cuda_device_count() > 0 ? Device::cuda() : Device::cpu();
  try {
    return Device::parse(*name);
  } catch (const DeviceError& error) {
    throw UsageError(fmt::format("--device: {}", error.what()));
  }
}

/// Without this, a missing device would be blamed on the first tensor.
void check_device(Device device) {
  try {
    synchronize(device);
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("cannot use {}: {}", to_string(device), error.what()));
  }
}

Kernel load_kernel(const Engine& engine, const Request& request,
                   const std::map<std::string, Value>& options) {
  Kernel kernel = engine.load(request.file, request.kernel,
                              {.includes = {request.includes.begin(), request.includes.end()},
                               .defines = request.defines,
                               .directives = request.directives,
                               .signature = request.signature,
                               .compiler = request.compiler,
                               .link = {request.link.begin(), request.link.end()}});
  for (const auto& [name, value] : options) {
    try {
      kernel = kernel.with(name, value);
    } catch (const ConfigError& error) {
      throw UsageError(fmt::format("--set: {}", error.what()));
    }
  }
  return request.config ? kernel.with(Config::load(*request.config)) : kernel;
}

std::optional<double> try_to_measure(const Engine& engine, const Kernel& kernel, const Arguments& arguments) {
  // The kernel then runs once, and where the debugger is.
  if (engine.settings().debug) return std::nullopt;
  try {
    return kernel.measure_list(arguments.list());
  } catch (const DeviceError& error) {
    if (engine.settings().log >= LogLevel::warn) {
      fmt::print(stderr, "hone: warning: the launch could not be timed: {}\n", error.what());
    }
    return std::nullopt;
  }
}

Report launch(const Engine& engine, const Kernel& kernel, const Arguments& arguments) {
  Plan plan = kernel.prepare_list(arguments.list());
  if (engine.settings().tune == TuneMode::background) {
    // A program this short would end before its tuning did.
    engine.wait();
    plan = kernel.prepare_list(arguments.list());
  }
  // Timed first, so that the copies are of the inputs and not of the results.
  const std::optional<double> time_us = try_to_measure(engine, kernel, arguments);
  kernel.launch_list(arguments.list());
  synchronize(plan.device());
  return {kernel.name(), kernel.parameters(), plan, engine.stats(), time_us};
}

void print(const std::string& text) {
  // A closed pipe must be an error like any other, or the staged files would be left behind.
  std::signal(SIGPIPE, SIG_IGN);
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

void run(const Request& request) {
  // First all that is quick to check, so that a mistake costs no wait and changes nothing.
  const NamedValues values = parse_each(request.arguments, "NAME=VALUE", parse_argument);
  const auto options = parse_each(request.options, "--set NAME=VALUE", parse_option);
  const Device device = choose_device(request.device);
  Outputs outputs(request.saves, values);
  Settings settings = Settings::from_environment();
  if (request.specialize)
    settings.specialize = *request.specialize == "auto" ? Specialize::automatic : Specialize::off;
  // A debugger would stay with the parent.
  if (!device.is_cuda() && !settings.debug) continue_under_watch();

  Report report;
  {
    // What a kernel prints would spoil the JSON.
    std::optional<OutputDiversion> diversion;
    if (request.json) diversion.emplace();
    const Engine engine(settings);
    const Kernel kernel = load_kernel(engine, request, options).on(device);
    check_names(kernel, values);
    check_device(device);
    const Arguments arguments(kernel.parameters(), values, device);
    report = launch(engine, kernel, arguments);
    outputs.gather(arguments);
  }
  // Only now is anything written: a kernel's stray write may come to light when memory is freed.
  outputs.stage();
  print(request.json ? to_json(report) : to_summary(report));
  outputs.commit();
}

}  // namespace

void add_run_command(CLI::App& program) {
  const auto request = std::make_shared<Request>();
  CLI::App& command =
      *program.add_subcommand("run", "Launch a kernel once, compiling and tuning it if need be");
  const auto repeatable = [&](const char* flag, std::vector<std::string>& words, const char* form,
                              const char* help) {
    // One word for each use, so that the kernel's arguments may follow.
    command.add_option(flag, words, help)->option_text(form)->allow_extra_args(false);
  };
  command.add_option("FILE", request->file, "The CUDA C++ source")->required()->option_text(" ");
  command.add_option("KERNEL", request->kernel, "The kernel's name")->required()->option_text(" ");
  command.add_option("ARGUMENTS", request->arguments, "One for each parameter, in any order")
      ->option_text("NAME=VALUE");
  command.add_option("--device", request->device, "Default: cuda:0 if there is one, else cpu")
      ->option_text("cpu|cuda[:N]");
  repeatable("--set", request->options, "NAME=VALUE", "Set one of the kernel's options");
  command.add_option("--config", request->config, "Pin this config; nothing is tuned")->option_text("F.json");
  command
      .add_option("--specialize", request->specialize, "Compile the launch's values in, if that is faster")
      ->check(CLI::IsMember({"off", "auto"}))
      ->option_text("off|auto");
  repeatable("--directive", request->directives, "TEXT", "Add a directive, without '#pragma hone'");
  command
      .add_option("--signature", request->signature, "The kernel's declaration, where hone cannot read it")
      ->option_text("TEXT");
  command.add_option("--compiler", request->compiler, "For a GPU. Default: HONE_COMPILER, else nvrtc")
      ->check(CLI::IsMember({"nvrtc", "nvcc"}))
      ->option_text("nvrtc|nvcc");
  repeatable("--link", request->link, "FILE", "Link a source, or for a GPU also PTX, a cubin or an archive");
  repeatable("-I", request->includes, "DIR", "Search this folder for headers");
  repeatable("-D", request->defines, "NAME[=VALUE]", "Define a macro");
  repeatable("--save", request->saves, "NAME=F.npy", "Write a tensor as the launch leaves it");
  command.add_flag("--json", request->json,
                   "Print one JSON object; what the kernel prints goes to standard error");
  command.footer(epilogue);
  command.callback([request] { run(*request); });
}

}  // namespace hone::cli
