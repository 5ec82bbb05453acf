// A kernel or an op with its options set, and perhaps a config pinned: what a Kernel handle refers to.
//
// A launch finds its way through four tables, none of which takes a lock to read:
//   signature -> Overload;  `key` -> TuningEntry, and its RankedConfigs;  conditions -> Candidate;
//   `let` and `specialize` -> CompiledKernel.
#pragma once

#include <memory>
#include <span>

#include "engine/binding/raw_pointers.h"
#include "engine/dispatch/body_guard.h"
#include "engine/dispatch/signature.h"

namespace hone::detail {

class Dispatcher {
 public:
  /// The workload's one dispatcher with these options, or with the defaults. It lives as long as the
  /// workload.
  static Dispatcher& of(Workload& workload, DispatchOptions options);
  static Dispatcher& of(Workload& workload) {
    return of(workload, {frontend::default_options(workload.program.definition)});
  }
  /// Use `of`.
  Dispatcher(Workload& workload, DispatchOptions options);

  /// `kinds` is the union of the arguments' kinds.
  void launch(std::span<ArgumentData> arguments, unsigned kinds, const Overrides& overrides) {
    if (BodyGuard::is_any_alive()) [[unlikely]]
      return launch_unless_in_body(arguments, kinds, overrides);
    launcher_(*this, arguments, kinds, overrides);
  }

  /// Reads the tables, and fills `launch`. On a miss there is no candidate. It is faster for a known `Count`
  /// of arguments. This and the next complete the raw pointers among them, and throw ArgumentError.
  template <std::size_t Count = std::dynamic_extent>
  [[gnu::always_inline]] LaunchTarget find(std::span<ArgumentData> arguments, unsigned kinds,
                                           const Overrides& overrides, Launch& launch) const {
    const std::uint64_t word = first_word<Count>(arguments, kinds, overrides);
    const frontend::Inputs inputs{arguments.data(), overrides.geometry.data()};
    const Signature<Count> signature(word, std::span<const ArgumentData, Count>(arguments), launch);
    if (const OverloadSet* overloads = overloads_.find(signature)) [[likely]] {
      if (const OverloadTable* overload = overloads->find(arguments.data())) [[likely]] {
        if (const RankedConfigs* configs = overload->configs_for(inputs)) [[likely]] {
          const LaunchTarget target = configs->find_target(inputs, launch);
          if (target.candidate != nullptr) [[likely]] {
            memory_hits_.add();
            return target;
          }
        }
      }
    }
    return {};
  }

  /// Reads the first table only, and adds what it lacks.
  OverloadTable& overload_for(std::span<ArgumentData> arguments, unsigned kinds, const Overrides& overrides);
  [[noreturn]] void refuse_count(std::size_t count) const;

  /// Once a change has been made, making it again takes no lock and allocates nothing. Both throw
  /// ConfigError.
  Dispatcher& with(std::string_view option, const Value& value);
  Dispatcher& with(const Config& config);
  /// As an op with that config launches it. Throws ConfigError for a value that a tunable cannot take.
  Dispatcher& within(const Config& of_op);

  Workload& workload() const { return workload_; }
  Program& program() const { return workload_.program; }
  const DispatchOptions& options() const { return options_; }

 private:
  /// Where a signature's first word has the overload's partition: above any number that a kernel's checks
  /// get.
  static constexpr int partition_shift = 52;

  /// One call of `with`, and where it led.
  struct Change {
    std::string option;
    Value value;
    Config config;
    Dispatcher* result;
  };

  /// Checks the number of arguments, which may be known as `Count`, and completes the raw pointers among
  /// them. Returns the first word of their signature.
  template <std::size_t Count = std::dynamic_extent>
  [[gnu::always_inline]] std::uint64_t first_word(std::span<ArgumentData> arguments, unsigned kinds,
                                                  const Overrides& overrides) const {
    if (arguments.size() != (Count == std::dynamic_extent ? argument_count_ : Count)) [[unlikely]]
      refuse_count(arguments.size());
    static_assert(offsetof(Overrides, device) == 2 && offsetof(Overrides, stream) == 8);
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const void*>(&overrides), sizeof word);
    // Tensors carry their device in the signature; without them, or beside raw pointers, it must be found.
    constexpr auto memory =
        static_cast<unsigned>(ArgumentKind::tensor) | static_cast<unsigned>(ArgumentKind::pointer);
    if ((kinds & memory) != placed_kinds_) [[unlikely]] {
      const Device device = raw_pointers_.place(arguments, overrides);
      word |= std::uint64_t{std::bit_cast<std::uint16_t>(device)} << 16;
      if (counts_processors_) word |= partition_for(device, overrides) << partition_shift;
    }
    return word;
  }

  void launch_unless_in_body(std::span<ArgumentData> arguments, unsigned kinds, const Overrides& overrides);
  /// As `Overload::partition`.
  std::uint64_t partition_for(Device device, const Overrides& overrides) const;

  Workload& workload_;
  ShardedCounter& memory_hits_;
  const DispatchOptions options_;
  const std::size_t argument_count_;
  const Workload::Launcher launcher_;
  const bool counts_processors_;
  /// The kinds of arguments, of tensors and raw pointers, that alone tell where a launch runs; if it counts
  /// processors, none do.
  const unsigned placed_kinds_;
  const RawPointers raw_pointers_;
  Table<OverloadSet> overloads_;
  Table<const Change> changes_;
};

}  // namespace hone::detail
