#include "engine/cli/launches.h"

#include <fmt/format.h>
#include <hone/error.h>

#include "engine/cli/input/braces.h"
#include "engine/cli/input/usage_error.h"

namespace hone::cli {
namespace {

using Words = std::vector<std::string>;

std::optional<Specialize> specialize_of(const LaunchRequest& request) {
  if (!request.specialize) return std::nullopt;
  return *request.specialize == "auto" ? Specialize::automatic : Specialize::off;
}

std::shared_ptr<const KernelSpec> kernel_of(const LaunchRequest& request, const Words& options) {
  KernelSpec kernel{.file = request.words.at(0),
                    .name = request.words.at(1),
                    .load = {.includes = {request.includes.begin(), request.includes.end()},
                             .defines = request.defines,
                             .directives = request.directives,
                             .signature = request.signature,
                             .compiler = request.compiler,
                             .link = {request.link.begin(), request.link.end()}}};
  for (const std::string& word : options) {
    const Assignment assignment = parse_assignment(word, "--set NAME=VALUE");
    if (!kernel.options.emplace(assignment.name, parse_option(assignment)).second)
      refuse_repeated(assignment.name);
  }
  for (const std::string& word : options) kernel.identity += word + '\0';
  if (request.config) kernel.config = Config::load(*request.config);
  return std::make_shared<const KernelSpec>(std::move(kernel));
}

std::vector<LaunchSpec> read_files(const LaunchRequest& request) {
  if (!request.options.empty() || request.config || !request.directives.empty() ||
      !request.signature.empty() || !request.compiler.empty() || !request.link.empty() ||
      !request.includes.empty() || !request.defines.empty())
    throw UsageError(
        "a launch file says how each kernel is loaded and set; edit it, and drop the flags for that");
  std::vector<LaunchSpec> launches;
  for (const std::string& file : request.words) {
    if (file.ends_with(".cu") || file.ends_with(".cuh"))
      throw UsageError(fmt::format("the name of a kernel must follow {}", file));
    for (LaunchSpec& launch : read_launch_file(file)) {
      if (request.specialize) launch.specialize = specialize_of(request);
      launches.push_back(std::move(launch));
    }
    if (launches.size() > max_launches) throw Error(fmt::format("there are over {} launches", max_launches));
  }
  if (launches.empty())
    throw Error(
        fmt::format("{} has no launches; run the application with HONE_RECORD set to it", request.words[0]));
  return launches;
}

bool has_integers(const LaunchSpec& launch, bool counts_given) {
  const auto matches = [&](const auto& named) {
    // A file's dtype is known only once it is read.
    if (std::holds_alternative<FileTensor>(named.second)) return counts_given;
    const auto* const tensor = std::get_if<TensorValue>(&named.second);
    return tensor != nullptr && (counts_given || tensor->data.empty()) &&
           (is_integer(tensor->dtype) || tensor->dtype == DType::opaque);
  };
  return std::ranges::any_of(launch.arguments, matches) || std::ranges::any_of(launch.variables, matches);
}

}  // namespace

const char* const value_forms = R"(A VALUE is one of:
  42  -7  0xFF      an integer, from -2^63 to 2^64 - 1
  2.5  1e-3  inf    a float (f64)
  'f32(2.5)'        a number of that dtype
  1.5-2j            a complex number (c128)
  true  false  null a bool, or a null pointer
  @x.npy            a tensor from a NumPy file
  bf16@x.npy        the same, for a dtype that NumPy lacks (bf16 and fp8)
  'f32[1024,64]'    a random tensor, seeded by its NAME: floats from -1 to 1, integers from 0 to 15
  '(2,3,4)'  '{}'   a list of values, or a struct that needs no field

An integer or a dimension may be an expression, as in n=x.size or y='f32[x.shape[0],64]'.
Give a struct, a list or a pack member by member, as p.x=VALUE or 'xs[0]=VALUE'.)";

void add_kernel_options(CLI::App& command, LaunchRequest& request) {
  const auto repeatable = [&](const char* flag, Words& words, const char* form, const char* help) {
    // One word for each use, so that the kernel's arguments may follow.
    command.add_option(flag, words, help)->option_text(form)->allow_extra_args(false);
  };
  repeatable("--set", request.options, "NAME=VALUE", "Set one of the kernel's options");
  command.add_option("--config", request.config, "Pin this config; nothing is tuned")->option_text("F.json");
  command.add_option("--specialize", request.specialize, "Compile the launch's values in, if that is faster")
      ->check(CLI::IsMember({"off", "auto"}))
      ->option_text("off|auto");
  repeatable("--directive", request.directives, "TEXT", "Add a directive, without '#pragma hone'");
  command.add_option("--signature", request.signature, "The kernel's declaration, where hone cannot read it")
      ->option_text("TEXT");
  command.add_option("--compiler", request.compiler, "For a GPU. Default: HONE_COMPILER, else nvrtc")
      ->check(CLI::IsMember({"nvrtc", "nvcc"}))
      ->option_text("nvrtc|nvcc");
  repeatable("--link", request.link, "FILE", "Link a source, or for a GPU also PTX, a cubin or an archive");
  repeatable("-I", request.includes, "DIR", "Search this folder for headers");
  repeatable("-D", request.defines, "NAME[=VALUE]", "Define a macro");
}

void add_launch_options(CLI::App& command, LaunchRequest& request) {
  command.add_option("LAUNCHES", request.words, "Launch files (.jsonl), or FILE KERNEL NAME=VALUE...")
      ->required()
      ->option_text(" ");
  add_kernel_options(command, request);
}

LaunchSpec read_launch(const LaunchRequest& request) {
  return {.kernel = kernel_of(request, request.options),
          .arguments = parse_named_values({request.words.begin() + 2, request.words.end()}),
          .specialize = specialize_of(request)};
}

std::vector<LaunchSpec> read_launches(const LaunchRequest& request) {
  if (request.words.size() == 1 || request.words[0].ends_with(".jsonl")) return read_files(request);
  // One product of all lists, so that one limit holds.
  Words words = request.options;
  words.insert(words.end(), request.words.begin() + 2, request.words.end());
  std::map<Words, std::shared_ptr<const KernelSpec>> kernels;
  std::vector<LaunchSpec> launches;
  for (const Words& chosen : expand_braces(words)) {
    const auto arguments = chosen.begin() + std::ssize(request.options);
    const Words options(chosen.begin(), arguments);
    std::shared_ptr<const KernelSpec>& kernel = kernels[options];
    if (!kernel) kernel = kernel_of(request, options);
    launches.push_back({.kernel = kernel,
                        .arguments = parse_named_values({arguments, chosen.end()}),
                        .specialize = specialize_of(request)});
  }
  return launches;
}

Kernel with_geometry(Kernel kernel, const KernelSpec& spec) {
  if (spec.grid) kernel = kernel.grid((*spec.grid)[0], (*spec.grid)[1], (*spec.grid)[2]);
  if (spec.block) kernel = kernel.block((*spec.block)[0], (*spec.block)[1], (*spec.block)[2]);
  if (spec.shared) kernel = kernel.shared(*spec.shared);
  return kernel;
}

bool has_random_integers(const LaunchSpec& launch) { return has_integers(launch, false); }
bool has_integers(const LaunchSpec& launch) { return has_integers(launch, true); }

Kernel load_kernel(const Engine& engine, const KernelSpec& spec) {
  Kernel kernel = spec.source ? engine.load(*spec.source, spec.name, spec.load)
                              : engine.load(spec.file, spec.name, spec.load);
  for (const auto& [name, value] : spec.options) {
    try {
      kernel = kernel.with(name, value);
    } catch (const ConfigError& error) {
      throw UsageError(fmt::format("--set: {}", error.what()));
    }
  }
  if (spec.config) kernel = kernel.with(*spec.config);
  kernel = with_geometry(kernel, spec);
  return spec.reference ? kernel.reference(load_kernel(engine, *spec.reference)) : kernel;
}

Device choose_device(const std::optional<std::string>& name) {
  if (!name) return cuda_device_count() > 0 ? Device::cuda() : Device::cpu();
  try {
    return Device::parse(*name);
  } catch (const DeviceError& error) {
    throw UsageError(fmt::format("--device: {}", error.what()));
  }
}

void check_device(Device device) {
  try {
    synchronize(device);
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("cannot use {}: {}", to_string(device), error.what()));
  }
}

}  // namespace hone::cli
