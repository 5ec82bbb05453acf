// The body of an op, and one pass through it. An op is a Program whose declaration is made up from its
// body's parameters, so all from a signature to a config is found as for a kernel.
#pragma once

#include <hone/op.h>

#include <memory>

#include "engine/dispatch/dispatcher.h"

namespace hone::dispatch {

/// The last handle of an op has gone while it was being tuned in the background.
struct OpGone {};

struct Body : detail::OpBody {
  explicit Body(detail::OpBody body);

  /// Call it once. When the last copy of the result goes, so does `function`, and with it the kernels that
  /// it has captured: a background tuning must not keep their engine alive, or use what the application
  /// has destroyed.
  static std::shared_ptr<void> lend(const std::shared_ptr<Body>& body);
  /// Whoever has no handle of the op holds this to read `function`.
  KeyLock lock() const { return KeyLock({0, reinterpret_cast<std::uintptr_t>(this)}); }

  std::weak_ptr<void> lease;
  /// No other body of this process has had it.
  const std::uint64_t number;
};

/// `signature` is a name, and perhaps the parameters' names in parentheses. Throws SourceError.
frontend::Definition define_op(std::string_view signature, const detail::OpBody& body,
                               const std::vector<std::string>& directives);

/// What stands for compiled code at an op's overload: the types of the body's parameters, and how to pack for
/// them. Throws ArgumentError if the arguments do not suit.
CompiledKernel instance_of_body(const Overload& overload, const Request& request);

/// One call of the body, for one config. Subclasses decide what becomes of the work that it describes.
class BodyVisitor {
 public:
  /// Stands for scratch memory while none is held. No process or device has such an address.
  static constexpr std::uint64_t nowhere = std::uint64_t{1} << 56;

  BodyVisitor(const Candidate& config, const Request& request, std::uint64_t scratch = nowhere)
      : candidate_(config), request_(request), scratch_(scratch) {}
  BodyVisitor(const BodyVisitor&) = delete;
  BodyVisitor& operator=(const BodyVisitor&) = delete;
  virtual ~BodyVisitor() = default;

  /// Takes no lock and allocates nothing, once each kernel has been met with this config.
  void run();
  std::uint64_t scratch_bytes() const { return scratch_bytes_; }

  // What Run does.
  const Candidate& candidate() const { return candidate_; }
  virtual void on_read(std::string_view /*name*/) {}
  void* reserve(const Dims& shape, std::size_t item_size);
  void fill(const Tensor& tensor, std::uint8_t byte);
  void launch(Dispatcher& kernel, const Overrides& its_own, std::span<ArgumentData> arguments,
              unsigned kinds);

 protected:
  virtual void on_scratch(std::uint64_t /*address*/, std::uint64_t /*bytes*/) {}
  virtual void on_fill(std::uint64_t /*address*/, std::uint64_t /*bytes*/, std::uint8_t /*byte*/) {}
  /// `named` is the kernel as the body has it, and `kernel` the same with the op's tunables.
  virtual void on_launch(const Dispatcher& named, Dispatcher& kernel, const Overrides& overrides,
                         std::span<ArgumentData> arguments, unsigned kinds) = 0;

 private:
  Dispatcher& with_tunables(Dispatcher& kernel) const;
  [[noreturn]] void refuse(const std::string& problem) const;

  const Candidate& candidate_;
  const Request& request_;
  std::uint64_t scratch_;
  std::uint64_t scratch_bytes_ = 0;
};

/// For a launch of `kernel` from the body of an op at `overload`.
Overrides overrides_within(const Overload& overload, backend::StreamHandle stream, const Overrides& its_own);

}  // namespace hone::dispatch
