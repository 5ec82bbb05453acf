// A kernel with its options set, and perhaps a config pinned: what a Kernel handle refers to.
//
// A launch finds its way in four steps, none of which takes a lock once it has been taken before:
//   signature -> Site; `key` -> Choice; conditions -> Candidate; `let` and `specialize` -> Instance.
#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "engine/dispatch/site.h"

namespace hone::dispatch {

class Variant {
 public:
  Variant(Program& program, Selection selection);

  /// Both complete the raw pointers among `arguments`.
  void launch(std::span<ArgumentData> arguments, const Overrides& overrides);
  Pick prepare(std::span<ArgumentData> arguments, const Overrides& overrides, Launch& launch);

  /// Once a change has been made, making it again takes no lock and allocates nothing. Both throw ConfigError.
  Variant& with(std::string_view option, const Value& value);
  Variant& with(const Config& config);

  Program& program() const { return program_; }

 private:
  /// One call of `with`, and where it led.
  struct Change {
    std::string option;
    Value value;
    Config config;
    Variant* result;
  };

  Pick find(std::span<ArgumentData> arguments, const Overrides& overrides, Launch& launch);
  Pick find_cold(const Request& request, const Words& signature, Launch& launch);
  /// Gives raw pointers their device, and their size where `extent` tells it. Returns the launch's device.
  Device place(std::span<ArgumentData> arguments, const Overrides& overrides) const;
  [[noreturn]] void refuse_count(std::size_t count) const;
  Variant& variant_of(Selection selection) const;

  Program& program_;
  SpreadCounter& memory_hits_;
  const Selection selection_;
  const std::size_t argument_count_;
  /// For each argument, its `extent` if the arguments alone decide that.
  std::vector<std::optional<frontend::Expression>> extents_;
  Table<Site> sites_;
  Table<const Change> changes_;
};

}  // namespace hone::dispatch
