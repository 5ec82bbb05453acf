#pragma once

#include <hone/export.h>
#include <hone/kernel.h>

#include <array>
#include <bit>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace hone {
namespace detail {
class BodyVisitor;
}

/// What the body of an op describes its work to: see `Engine::op`. It lasts for one call of the body.
class HONE_API Run {
 public:
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  /// A tunable or an option of the op, or one of `device.cc` and the like. Throws ConfigError for any
  /// other name.
  const Value& operator[](std::string_view name) const;
  Device device() const;

  /// Working memory until the op ends: row-major, aligned to 256 bytes, and not initialized.
  template <class T>
  Tensor scratch(const Dims& shape) {
    return {static_cast<T*>(reserve(shape, sizeof(T))), shape, device()};
  }
  Tensor scratch(DType dtype, const Dims& shape);

  /// Sets each byte of a tensor that has no gaps.
  void fill(const Tensor& tensor, std::uint8_t byte);
  void zero(const Tensor& tensor) { fill(tensor, 0); }

  /// Launches on the op's device and in its stream. Unless `kernel` has a pinned config, each of its
  /// tunables takes the value of the op's tunable of that name, or else its first eligible one.
  template <class... Args>
  void launch(const Kernel& kernel, Args&&... args) {
    std::array<Argument, sizeof...(Args)> arguments{Argument(args)...};
    launch_in_place(kernel, arguments, Kernel::kinds_of(arguments));
  }
  /// The same, for arguments gathered at run time.
  void launch_list(const Kernel& kernel, std::span<const Argument> arguments);

 private:
  friend class detail::BodyVisitor;
  explicit Run(detail::BodyVisitor& visitor) : visitor_(visitor) {}

  void* reserve(const Dims& shape, std::size_t item_size);
  void launch_in_place(const Kernel& kernel, std::span<Argument> arguments, unsigned kinds);

  detail::BodyVisitor& visitor_;
};

namespace detail {

/// An op's body with its types erased. Not part of the API.
struct OpBody {
  struct Parameter {
    enum class Kind : std::uint8_t { value, pointer, pointer_to_const, tensor };
    Kind kind = Kind::tensor;
    /// These two are of a value, or of what a pointer points to.
    DType dtype = DType::opaque;
    std::uint32_t size = 0;
  };

  OpBody() = default;
  template <class... Args>
  explicit OpBody(std::function<void(Run&, Args...)> body)
      : parameters{parameter_of<std::remove_cvref_t<Args>>()...},
        function([body = std::move(body)](Run& run, const ArgumentData* arguments, void* const* bytes) {
          [&]<std::size_t... I>(std::index_sequence<I...>) {
            body(run, take<std::remove_cvref_t<Args>>(arguments[I], bytes[I])...);
          }(std::index_sequence_for<Args...>());
        }) {}

  template <class T>
  static Parameter parameter_of() {
    static_assert(std::is_trivially_copyable_v<T> && !std::ranges::range<T>,
                  "an op's body takes hone::Tensor, pointers, numbers and trivially copyable structs");
    if constexpr (std::same_as<T, Tensor>) {
      return {};
    } else if constexpr (std::is_enum_v<T>) {
      return parameter_of<std::underlying_type_t<T>>();
    } else if constexpr (std::is_pointer_v<T>) {
      using Element = std::remove_pointer_t<T>;
      Parameter pointer{
          std::is_const_v<Element> ? Parameter::Kind::pointer_to_const : Parameter::Kind::pointer,
          dtype_of<std::remove_cv_t<Element>>};
      if constexpr (!std::is_void_v<Element>) pointer.size = sizeof(Element);
      return pointer;
    } else {
      return {Parameter::Kind::value, dtype_of<T>, sizeof(T)};
    }
  }

  template <class T>
  static T take(const ArgumentData& argument, const void* bytes) {
    if constexpr (std::same_as<T, Tensor>) {
      return Argument::tensor_of(argument);
    } else {
      std::array<std::byte, sizeof(T)> copy;  // NOLINT(bugprone-sizeof-expression): T may be a pointer
      std::memcpy(copy.data(), bytes, copy.size());
      return std::bit_cast<T>(copy);
    }
  }

  std::vector<Parameter> parameters;
  /// `bytes[i]` points to argument i, converted to its parameter's type.
  std::function<void(Run&, const ArgumentData* arguments, void* const* bytes)> function;
};

}  // namespace detail
}  // namespace hone
