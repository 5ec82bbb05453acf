#pragma once

#include <hone/argument.h>
#include <hone/config.h>
#include <hone/export.h>
#include <hone/fields.h>
#include <hone/plan.h>
#include <hone/stream.h>
#include <hone/tuning.h>

#include <array>
#include <bitset>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace hone {

class Variable;

namespace detail {

class Dispatcher;
struct Checks;
struct KernelParts;
struct Interface;

/// What a Kernel's modifiers have set, but for options and a config. Not part of the API.
struct Overrides {
  enum Bit : std::uint8_t {
    has_device = 1,
    has_stream = 2,
    has_grid = 4,
    has_block = 8,
    has_shared = 16,
    needs_change = 32
  };

  // These four make one word of a launch's signature.
  std::uint8_t present = 0;
  TuneMode mode = TuneMode::on;
  Device device;
  /// Equal for equal `checks`; 0 for none.
  std::uint32_t checks_number = 0;

  Stream stream;
  /// The grid's three numbers, the block's three, and the bytes of shared memory.
  std::array<std::int64_t, 7> geometry{};
  std::shared_ptr<const Checks> checks;
};

/// The launches that share a record. Not part of the API.
struct TuningGroup {
  /// The same on every host with that model of device.
  std::string key;
  std::string model;
  /// If not, they have no record.
  bool is_tunable = false;
};

}  // namespace detail

/// A loaded kernel, or an op. It is a small handle: copies share what was compiled and tuned, and each
/// modifier returns a changed copy. Safe to use from many threads.
class HONE_API Kernel {
 public:
  /// Launches, first compiling and tuning if this specialization is new. A launch on a GPU is
  /// asynchronous. A warm launch takes no lock and allocates nothing.
  template <class... Args>
  void operator()(Args&&... args) const {
    std::array<Argument, sizeof...(Args)> arguments{Argument(args)...};
    if constexpr ((detail::may_be_group<std::remove_cvref_t<Args>> || ...)) {
      launch_list(arguments);
    } else {
      launch_in_place(arguments, kinds_of(arguments));
    }
  }

  /// Compiles and tunes as a launch would, and launches nothing.
  template <class... Args>
  Plan prepare(Args&&... args) const {
    return prepare_list(std::array<Argument, sizeof...(Args)>{Argument(args)...});
  }

  /// Prepares, then returns the median microseconds of a launch on private copies of the tensors,
  /// which are restored before each run. The caller's memory is left alone.
  template <class... Args>
  double measure(Args&&... args) const {
    return measure_list(std::array<Argument, sizeof...(Args)>{Argument(args)...});
  }

  /// The same, with the bytes that the launch moves and the time that a copy takes for as many.
  template <class... Args>
  Profile profile(Args&&... args) const {
    return profile_list(std::array<Argument, sizeof...(Args)>{Argument(args)...});
  }

  /// The same four, for arguments gathered at run time.
  void launch_list(std::span<const Argument> arguments) const;
  Plan prepare_list(std::span<const Argument> arguments) const;
  double measure_list(std::span<const Argument> arguments) const;
  Profile profile_list(std::span<const Argument> arguments) const;

  /// Launches in `stream`.
  [[nodiscard]] Kernel on(const Stream& stream) const {
    const unsigned others = overrides_.present & ~unsigned{detail::Overrides::has_stream};
    const auto present = static_cast<std::uint8_t>(
        stream.handle() != nullptr ? others | detail::Overrides::has_stream : others);
    return {*this, present, stream};
  }
  /// Launches on `device`: for kernels without tensors, and to spare raw pointers a query of the driver.
  [[nodiscard]] Kernel on(Device device) const;
  /// Sets an `option`. Throws ConfigError if the kernel has none of that name.
  [[nodiscard]] Kernel with(std::string_view option, const Value& value) const;
  /// Pins a config, so that nothing is tuned. Tunables that it leaves out take their first value.
  [[nodiscard]] Kernel with(const Config& config) const;
  /// Takes the place of `Settings::tune`.
  [[nodiscard]] Kernel with(TuneMode mode) const;

  /// In tuning, configs must agree with `kernel` rather than with the default config. It takes the same
  /// arguments, and is of the same Engine, or ConfigError is thrown.
  [[nodiscard]] Kernel reference(const Kernel& kernel) const;
  /// In tuning, `verifier` judges each config, in place of the default config or besides a reference. It
  /// runs on the thread that tunes. Records know it by `name`, so change that when its verdicts change.
  /// Without one, it judges a stored record again before that serves.
  [[nodiscard]] Kernel verify(Verifier verifier, std::string name = {}) const;

  /// Stand in for the directives of the same names. For an op they throw ConfigError.
  [[nodiscard]] Kernel grid(std::int64_t x, std::int64_t y = 1, std::int64_t z = 1) const;
  [[nodiscard]] Kernel block(std::int64_t x, std::int64_t y = 1, std::int64_t z = 1) const;
  [[nodiscard]] Kernel shared(std::int64_t bytes) const;

  /// A variable of the kernel's source, named as the kernel would name it. <hone/variable.h> has the class.
  /// Throws ConfigError if there is none.
  [[nodiscard]] Variable variable(std::string_view name) const;

  const std::string& name() const;
  /// The names of the parameters that the caller passes, in order. That of a pack ends in `...`.
  std::vector<std::string> parameters() const;
  /// Those of them that have defaults.
  std::vector<std::string> optional_parameters() const;
  /// For bindings that must declare its arguments before they see any. <hone/interface.h> has the type.
  detail::Interface interface() const;
  /// Of its source and its headers as they were loaded, in hexadecimal.
  std::string source_digest() const;
  /// A bit for each argument that a launch so far could write through: a pointer that is neither const nor
  /// `readonly`. Fields and lists count as their members, in order. An op has none; its kernels do.
  std::bitset<detail::max_arguments> written_arguments(std::span<const Argument> arguments) const;

  // These are for `hone tune`, and not part of the API. They touch no tensor's memory.

  /// A tuning on which the kernel changes nothing stores no record.
  Kernel needing_change() const;
  /// Reads no record.
  detail::TuningGroup tuning_group(std::span<const Argument> arguments) const;
  /// Whether `prepare` may run trials. If not, this has done all else that it would.
  bool needs_trials(std::span<const Argument> arguments) const;

 private:
  friend class Builder;
  friend class Engine;
  friend class Run;
  friend class Variable;
  friend struct detail::KernelParts;
  Kernel(std::shared_ptr<detail::Dispatcher> dispatcher, detail::Overrides overrides)
      : dispatcher_(std::move(dispatcher)), overrides_(std::move(overrides)) {}
  Kernel(const Kernel& other, std::shared_ptr<detail::Dispatcher> variant)
      : dispatcher_(other.dispatcher_, variant.get()),
        overrides_(other.overrides_),
        variant_(std::move(variant)) {}
  Kernel(const Kernel& other, std::uint8_t present, const Stream& stream)
      : dispatcher_(other.dispatcher_),
        overrides_{
            present, other.overrides_.mode,     other.overrides_.device, other.overrides_.checks_number,
            stream,  other.overrides_.geometry, other.overrides_.checks},
        variant_(other.variant_) {}

  /// May complete `arguments` with what the directives say of them.
  void launch_in_place(std::span<Argument> arguments, unsigned kinds) const;

  /// The union of the arguments' kinds. For a launch whose types are known, it folds to a constant.
  static unsigned kinds_of(std::span<const Argument> arguments) {
    unsigned kinds = 0;
#pragma GCC unroll 16
    for (const Argument& argument : arguments) kinds |= static_cast<unsigned>(argument.data_.type.kind);
    return kinds;
  }

  /// It owns the engine and the loaded kernel.
  std::shared_ptr<detail::Dispatcher> dispatcher_;
  detail::Overrides overrides_;
  /// Owns the dispatcher itself, once an option or a config has been set.
  std::shared_ptr<detail::Dispatcher> variant_;
};

}  // namespace hone
