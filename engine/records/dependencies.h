// What a record rests on that its key cannot hold: headers, and the work of ops. A body is code of the
// application's, so the record notes what the body described and which kernels that named, and it serves only
// while both are still so.
#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "engine/code/program.h"

namespace hone::detail {

/// Gathers during one tuning. Any thread may add.
class Dependencies {
 public:
  Dependencies(const Program& tuned, Device device) : tuned_(tuned), device_(device) {}

  /// Of a binary of the kernel that is tuned.
  void add_headers(const cache::Manifest& manifest);
  /// A kernel that is the reference.
  void add_reference(std::shared_ptr<Program> kernel, const Binary& binary);
  /// A kernel that an op launches.
  void add_kernel(std::shared_ptr<Program> kernel);
  /// What the body of the op that is tuned has described for one config, and the names that it has read.
  void add_description(stored::Description description, const frontend::Words& names);

  /// Completes `record`, with what `earlier` has if it extends that. Returns the user's headers that were
  /// read.
  cache::Manifest finish(stored::Record& record, const stored::Record* earlier) const;
  const frontend::Words& names_read() const { return names_read_; }

 private:
  const Program& tuned_;
  Device device_;
  std::mutex mutex_;
  cache::Manifest headers_;
  std::set<std::shared_ptr<Program>> kernels_;
  std::vector<stored::Description> descriptions_;
  frontend::Words names_read_;
};

/// Which of the kernels that `record` rests on has changed, if one has. They are sought among `launched`, and
/// then among all that are loaded.
std::optional<std::string> changed_kernel(const stored::Record& record, const Runtime& runtime,
                                          const std::vector<std::shared_ptr<Program>>& launched = {});

}  // namespace hone::detail
