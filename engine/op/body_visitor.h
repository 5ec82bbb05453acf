// One call of an op's body.
#pragma once

#include "engine/dispatch/dispatcher.h"
#include "engine/op/body.h"

namespace hone::detail {

/// Calls the body for one config. Subclasses decide what becomes of the work that it describes.
class BodyVisitor {
 public:
  /// Stands for scratch memory while none is held. No process or device has such an address.
  static constexpr std::uint64_t nowhere = std::uint64_t{1} << 56;

  BodyVisitor(const Candidate& config, const Request& request, std::uint64_t scratch = nowhere)
      : candidate_(config), request_(request), scratch_(scratch) {}
  BodyVisitor(const BodyVisitor&) = delete;
  BodyVisitor& operator=(const BodyVisitor&) = delete;
  virtual ~BodyVisitor() = default;

  Body& body() const { return bound_body().body; }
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
  const BoundBody& bound_body() const { return static_cast<const BoundBody&>(*candidate_.overload.callee); }
  Dispatcher& with_tunables(Dispatcher& kernel) const;
  [[noreturn]] void refuse(const std::string& problem) const;

  const Candidate& candidate_;
  const Request& request_;
  std::uint64_t scratch_;
  std::uint64_t scratch_bytes_ = 0;
};

}  // namespace hone::detail
