// hone build: a bundle for GPUs that this host need not have.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hone/builder.h>
#include <hone/error.h>
#include <unistd.h>

#include <chrono>
#include <set>

#include "cache/io/sizes.h"
#include "engine/cli/arguments.h"
#include "engine/cli/cache/catalog.h"
#include "engine/cli/commands.h"
#include "engine/cli/input/usage_error.h"
#include "engine/cli/launches.h"
#include "engine/cli/tune/progress.h"
#include "engine/cli/tune/results.h"

namespace hone::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* epilogue = R"(
Braces list values, as for 'hone tune'.

Examples:
  HONE_RECORD=launches.jsonl ./app && hone build launches.jsonl --arch sm_80,sm_90a -o kernels.bundle
  hone build axpy.cu axpy x='f32[4096]' y='f32[4096]' a=2 n=4096 --arch all -o axpy.bundle

Where it is to run: hone cache import kernels.bundle && HONE_TUNE=cached-only ./app

Exit status: 0 done, 1 failed and nothing is written, 2 wrong usage.)";

struct BuildRequest {
  LaunchRequest launches;
  BuildOptions options;
  std::string output;
  bool json = false;
};

/// A terminal gets a line that changes, and a log gets one every ten seconds.
class CompileProgress {
 public:
  explicit CompileProgress(LogLevel level) : lines_(level) {}

  void show(std::size_t done, std::size_t total) {
    const Clock::time_point now = Clock::now();
    const double seconds = std::chrono::duration<double>(now - begin_).count();
    std::string line = fmt::format("building: {} of {} configs", done, total);
    if (done != 0 && done != total)
      line += fmt::format("; about {} left", duration_text(seconds * static_cast<double>(total - done) /
                                                           static_cast<double>(done)));
    lines_.show(line);
    if (isatty(STDERR_FILENO) != 0 || now - said_ < std::chrono::seconds(10)) return;
    said_ = now;
    lines_.say(line);
  }

  TuneProgress& lines() { return lines_; }

 private:
  TuneProgress lines_;
  const Clock::time_point begin_ = Clock::now();
  Clock::time_point said_ = begin_;
};

Builder make_builder(const BuildOptions& options, const Settings& settings) {
  // A wrong setting is no wrong usage.
  const Engine checked(settings);
  try {
    return Builder(options, settings);
  } catch (const ConfigError& error) {
    throw UsageError(error.what());
  }
}

/// Returns a note on each that is left out.
std::vector<std::string> add_launches(Builder& builder, const std::vector<LaunchSpec>& launches) {
  std::vector<std::string> notes;
  // An application that gives its own grids has a line for each.
  std::map<std::string, Kernel> kernels;
  std::set<std::string> ops;
  for (const LaunchSpec& launch : launches) {
    if (launch.op && launch.skip.empty()) ops.insert(launch.op->name);
  }
  for (const LaunchSpec& launch : launches) {
    if (!launch.skip.empty()) {
      const std::string& name = launch.kernel->name;
      notes.push_back(
          ops.contains(name)
              ? fmt::format("{} is an op, so the bundle has its kernels and none of its records", name)
              : fmt::format("left out {} ({}): {}", launch.origin, name, launch.skip));
      continue;
    }
    try {
      const KernelSpec& spec = *launch.kernel;
      if (!kernels.contains(spec.identity))
        kernels.emplace(spec.identity, load_kernel(builder.engine(), spec));
      const Kernel kernel = with_geometry(kernels.at(spec.identity), spec);
      check_names(kernel, launch.arguments);
      const Arguments arguments(kernel.parameters(), launch.arguments, Device::cpu(), Contents::none);
      const std::string origin = launch.origin.empty() ? describe(launch) : launch.origin;
      if (launch.op) {
        builder.add_for_op(launch.op->name, launch.op->config, kernel, arguments.list(), origin);
      } else {
        builder.add(kernel, arguments.list(), origin);
      }
    } catch (const std::runtime_error& error) {
      if (launch.origin.empty()) throw;
      throw Error(fmt::format("{}: {}", launch.origin, error.what()));
    }
  }
  if (kernels.empty()) throw Error(fmt::format("there is nothing to build; {}", fmt::join(notes, "; ")));
  return notes;
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

Answer answer_of(const BuildSummary& summary, const std::string& file, std::uint64_t compiles) {
  const auto list_of = [](const std::vector<std::string>& texts) {
    Value::List list;
    for (const std::string& text : texts) list.emplace_back(printable(text));
    return list;
  };
  Value::List architectures;
  std::string text;
  for (const BuildSummary::Architecture& one : summary.architectures) {
    architectures.emplace_back(Value::Object{{"name", one.name},
                                             {"launches", one.launches},
                                             {"binaries", one.binaries},
                                             {"records", one.records},
                                             {"models", list_of(one.models)}});
    text +=
        fmt::format("{}: {}, {}, {}{}\n", one.name, counted(one.launches, "launch", "launches"),
                    counted(one.binaries, "binary", "binaries"), counted(one.records, "record", "records"),
                    one.models.empty() ? "" : fmt::format(" ({})", fmt::join(one.models, "; ")));
  }
  for (const std::string& compiler : summary.compilers) text += fmt::format("Compiler: {}\n", compiler);
  for (const std::string& note : summary.notes) text += fmt::format("Note: {}\n", note);
  text +=
      fmt::format("Wrote {}: {} entries, {}\n", file, summary.entries, cache::describe_size(summary.bytes));
  return {Value::Object{{"file", printable(file)},
                        {"entries", summary.entries},
                        {"size", summary.bytes},
                        {"compiles", compiles},
                        {"architectures", architectures},
                        {"compilers", list_of(summary.compilers)},
                        {"notes", list_of(summary.notes)}},
          text};
}

Answer build(const BuildRequest& request) {
  const std::vector<LaunchSpec> launches = read_launches(request.launches);
  Settings settings = Settings::from_environment();
  settings.record.clear();
  CompileProgress progress(settings.log);
  settings.on_log = [&](LogLevel level, std::string_view message) { progress.lines().log(level, message); };
  BuildOptions options = request.options;
  options.on_progress = [&](std::size_t done, std::size_t total) { progress.show(done, total); };
  Builder builder = make_builder(options, settings);
  const std::vector<std::string> skipped = add_launches(builder, launches);
  BuildSummary summary = builder.write(request.output);
  summary.notes.insert(summary.notes.begin(), skipped.begin(), skipped.end());
  return answer_of(summary, request.output, builder.engine().stats().compiles);
}

}  // namespace

void add_build_command(CLI::App& program) {
  const auto request = std::make_shared<BuildRequest>();
  CLI::App& command = *program.add_subcommand("build", "Compile launches into a bundle, with no GPU");
  add_launch_options(command, request->launches);
  const auto list = [&](const char* flag, auto& values, const char* form, const char* help) {
    // One word for each use, so that the launches may follow.
    return command.add_option(flag, values, help)->delimiter(',')->allow_extra_args(false)->option_text(form);
  };
  list("--arch", request->options.architectures, "sm_80,sm_90a,...|all", "The architectures to build for")
      ->required();
  command.add_option("-o,--output", request->output, "The bundle to write")
      ->required()
      ->option_text("F.bundle");
  command.add_flag("--all-configs", request->options.all_configs,
                   "Build every config, so that a host without a compiler can tune");
  command.add_flag("--exact", request->options.exact, "Build nothing for other sizes and alignments");
  list("--processors", request->options.processors, "N,...",
       "The GPUs' multiprocessors, for a kernel that compiles in device.processors");
  command.add_flag("--json", request->json, "Print one JSON object");
  command.footer(std::string(value_forms) + epilogue);
  command.callback([request] { print(build(*request), request->json); });
}

}  // namespace hone::cli
