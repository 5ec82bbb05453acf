#pragma once

#include <list>

#include "engine/cli/arguments.h"
#include "frontend/types/staged_file.h"

namespace hone::cli {

/// The file that `--report` asks for.
class Page {
 public:
  /// Throws Error now for a file that cannot be written.
  explicit Page(const std::optional<std::string>& file);
  void write(const Value::List& reports) const;
  /// Without symbolic links; empty if there is no report.
  const std::filesystem::path& target() const { return target_; }

 private:
  std::filesystem::path path_;
  std::filesystem::path target_;
};

/// The files that `--save` asks for. None changes before `commit`.
class Outputs {
 public:
  /// Takes each `NAME=FILE`, and checks it now so that a mistake costs no tuning. Throws UsageError
  /// for a wrong name, and Error for a file that cannot be written.
  Outputs(const std::vector<std::string>& saves, const NamedValues& values, const Page& page);

  /// Copies the tensors to the host.
  void gather(const Arguments& arguments);
  /// Writes every file under a hidden name.
  void stage();
  void commit();

 private:
  struct Output {
    std::string name;
    std::filesystem::path path;
    Array array{};
    std::optional<detail::StagedFile> file;
  };

  std::list<Output> outputs_;
};

/// Throws Error if standard output does not take it.
void print_output(const std::string& text);

}  // namespace hone::cli
