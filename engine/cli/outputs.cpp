#include "engine/cli/outputs.h"

#include <fmt/format.h>
#include <hone/error.h>

#include <csignal>
#include <cstdio>
#include <set>

#include "engine/cli/input/npy.h"
#include "engine/cli/input/usage_error.h"
#include "engine/cli/report/report.h"
#include "frontend/types/home.h"

namespace hone::cli {
namespace {

/// Runs `action`, and names the file if it fails.
template <class Action>
void saving(const std::filesystem::path& path, const Action& action) {
  try {
    action();
  } catch (const std::system_error& error) {
    std::string cause = error.code().message();
    if (error.code() == std::errc::no_such_file_or_directory)
      cause = "its folder does not exist; create it first";
    if (error.code() == std::errc::not_supported) cause = "it is not a regular file";
    throw Error(fmt::format("cannot save {}: {}", path.string(), cause));
  }
}

/// Checks that the file can be written. The probe is gone at once, so an interrupted tuning leaves no file
/// behind.
std::filesystem::path target_of(const std::filesystem::path& path) {
  std::filesystem::path target;
  saving(path, [&] { target = detail::StagedFile(path).target(); });
  return target;
}

}  // namespace

Outputs::Outputs(const std::vector<std::string>& saves, const NamedValues& values, const Page& page) {
  for (const std::string& save : saves) {
    const auto [name, path] = parse_assignment(save, "--save NAME=FILE");
    const auto found = values.find(name);
    if (found == values.end() || !(std::holds_alternative<FileTensor>(found->second) ||
                                   std::holds_alternative<TensorValue>(found->second))) {
      throw UsageError(fmt::format("--save {}: no tensor argument is named '{}'", save, name));
    }
    if (path.starts_with('@')) {
      throw UsageError(fmt::format("--save {}: leave out the @, or write ./{}", save, path));
    }
    outputs_.emplace_back().name = name;
    outputs_.back().path = detail::expand_home(path);
  }
  std::set<std::filesystem::path> targets;
  for (const Output& output : outputs_) {
    const std::filesystem::path target = target_of(output.path);
    if (!targets.insert(target).second)
      throw UsageError(fmt::format("--save names the file {} twice", output.path.string()));
    if (target == page.target())
      throw UsageError(fmt::format("--save and --report both name the file {}", output.path.string()));
    if (target.extension() != ".npy") detail::check_replaceable(output.path, npy_magic, "a .npy file");
  }
}

void Outputs::gather(const Arguments& arguments) {
  for (Output& output : outputs_) output.array = arguments.read(output.name);
}

void Outputs::stage() {
  for (Output& output : outputs_) {
    const Array& array = output.array;
    saving(output.path, [&] { output.file.emplace(output.path).write({npy_preamble(array), array.bytes}); });
  }
}

void Outputs::commit() {
  for (Output& output : outputs_) saving(output.path, [&] { output.file->commit(); });
}

Page::Page(const std::optional<std::string>& file) : path_(detail::expand_home(file.value_or(""))) {
  if (file && file->empty()) throw UsageError("--report needs the name of a file");
  if (!file) return;
  target_ = target_of(path_);
  // Such as a launch file that took the place of a forgotten name.
  detail::check_replaceable(path_, page_opening, "a report");
}

void Page::write(const Value::List& reports) const {
  saving(path_, [&] {
    detail::StagedFile file(path_);
    file.write({to_page(reports)});
    file.commit();
  });
}

void print_output(const std::string& text) {
  // A closed pipe must be an error like any other, or staged files would be left behind.
  std::signal(SIGPIPE, SIG_IGN);
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

}  // namespace hone::cli
