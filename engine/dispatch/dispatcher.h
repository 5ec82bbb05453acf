// A kernel with its options set, and perhaps a config pinned: what a Kernel handle refers to.
//
// A launch finds its way in four steps, none of which takes a lock once it has been taken before:
//   signature -> Overload; `key` -> TuningEntry, and its RankedConfigs; conditions -> Candidate; `let` and
//   `specialize` -> CompiledKernel.
#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "engine/dispatch/signature.h"

namespace hone::dispatch {

/// In all threads. It spares a warm launch the call that it takes to reach a thread's own variable.
[[gnu::visibility("hidden")]] inline constinit std::atomic<unsigned> bodies_being_listed = 0;

class Dispatcher {
 public:
  Dispatcher(Program& program, DispatchOptions options);

  /// Both complete the raw pointers among `arguments`. `kinds` is the union of their kinds.
  void launch(std::span<ArgumentData> arguments, unsigned kinds, const Overrides& overrides) {
    if (bodies_being_listed.load(std::memory_order_relaxed) != 0) [[unlikely]]
      return launch_unless_in_body(arguments, kinds, overrides);
    launcher_(*this, arguments, kinds, overrides);
  }
  LaunchTarget prepare(std::span<ArgumentData> arguments, unsigned kinds, const Overrides& overrides,
                       Launch& launch);
  /// Goes only the first step, and takes no lock if it has been taken before.
  Overload& overload_of(std::span<ArgumentData> arguments, unsigned kinds, const Overrides& overrides);
  [[noreturn]] void refuse_count(std::size_t count) const;

  /// Once a change has been made, making it again takes no lock and allocates nothing. Both throw
  /// ConfigError.
  Dispatcher& with(std::string_view option, const Value& value);
  Dispatcher& with(const Config& config);
  /// As an op with that config launches it. Throws ConfigError for a value that a tunable cannot take.
  Dispatcher& within(const Config& of_op);

  Program& program() const { return program_; }
  const DispatchOptions& options() const { return options_; }

 private:
  /// One call of `with`, and where it led.
  struct Change {
    std::string option;
    Value value;
    Config config;
    Dispatcher* result;
  };

  /// An `extent` that the arguments alone decide.
  struct Extent {
    std::size_t position;
    frontend::Expression elements;
    /// What a `void*` argument is taken to point to; opaque if the declaration does not tell.
    DType declared;
  };

  using Launcher = void (*)(Dispatcher&, std::span<ArgumentData>, unsigned, const Overrides&);

  /// There is a launcher for each small number of arguments, and one for any.
  static Launcher launcher_for(std::size_t count);
  void launch_unless_in_body(std::span<ArgumentData> arguments, unsigned kinds, const Overrides& overrides);
  template <std::size_t Count>
  static void launch_with(Dispatcher& dispatcher, std::span<ArgumentData> arguments, unsigned kinds,
                          const Overrides& overrides);
  void launch_with_resources(const CompiledKernel* compiled, std::span<ArgumentData> arguments,
                             unsigned kinds, const Overrides& overrides, Launch& launch);
  static void launch_op(Dispatcher& op, std::span<ArgumentData> arguments, unsigned kinds,
                        const Overrides& overrides);
  /// Of the signature. Completes the raw pointers.
  std::uint64_t first_word(std::span<ArgumentData> arguments, unsigned kinds,
                           const Overrides& overrides) const;
  Overload& overload_for(const Request& request, std::uint64_t word, Launch& launch);
  template <std::size_t Count>
  LaunchTarget find(std::span<ArgumentData> arguments, unsigned kinds, const Overrides& overrides,
                    Launch& launch);
  LaunchTarget find_cold(std::span<const ArgumentData> arguments, const Overrides& overrides,
                         std::uint64_t word, Launch& launch);
  /// Gives raw pointers their device, and their size where `extent` tells it. Returns the launch's device.
  Device place(std::span<ArgumentData> arguments, const Overrides& overrides) const;
  /// As `Overload::partition`.
  static int partition_for(Device device, const Overrides& overrides);
  Dispatcher& dispatcher_for(DispatchOptions options) const;

  Program& program_;
  ShardedCounter& memory_hits_;
  const DispatchOptions options_;
  const std::size_t argument_count_;
  const Launcher launcher_;
  /// Whether its launches depend on how many processors they have.
  const bool counts_processors_;
  /// The kinds of arguments, of tensors and raw pointers, that alone tell where a launch runs; if it counts
  /// processors, none do.
  const unsigned placed_kinds_;
  /// Those that read other tensors' sizes come last.
  std::vector<Extent> extents_;
  Table<OverloadSet> overloads_;
  Table<const Change> changes_;
};

}  // namespace hone::dispatch
