// Python's objects as the arguments of a launch.
#pragma once

#include <hone/kernel.h>

#include <forward_list>
#include <optional>

#include "dlpack.h"
#include "interpreter.h"

namespace hone::python {

/// A kernel, and the stream that its caller chose, if any.
struct Handle {
  Handle derive(Kernel changed) const { return {Owned(std::move(changed)), stream}; }

  Owned<Kernel> kernel;
  std::optional<std::uintptr_t> stream;
};

/// Made and destroyed with the GIL; `list` needs none. For numbers and PyTorch's tensors it allocates
/// nothing.
class Arguments {
 public:
  /// Throws ArgumentError.
  Arguments(const Handle& handle, const nb::tuple& given);
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments() = default;

  std::span<const Argument> list() const { return {reinterpret_cast<const Argument*>(data_), count_}; }
  /// The caller's choice, else the current one of the framework whose arrays are on a GPU.
  CUstream_st* stream() const { return reinterpret_cast<CUstream_st*>(stream_.value_or(0)); }

 private:
  using Data = detail::ArgumentData;
  static constexpr std::size_t max_count = 64;

  Data convert(nb::handle object);
  Data exchange(nb::handle object, const dlpack::Exchange& functions, bool is_never_readonly);
  Data adapt(nb::handle object);
  Data from_capsule(nb::handle capsule);
  Data from_versioned(const dlpack::Versioned& versioned);
  Data from_dlpack(const dlpack::Tensor& tensor, bool is_readonly);
  void note_stream(std::uintptr_t current);

  const std::optional<std::uintptr_t> chosen_;
  std::optional<std::uintptr_t> stream_;
  std::size_t count_ = 0;
  Data data_[max_count];
  /// Copies, since another thread may change a tensor's own while the GIL is released.
  std::int64_t layouts_[max_count][2][max_rank];
  std::forward_list<nb::object> kept_;
  std::forward_list<Tensor> views_;
};

/// To and from the fields of Python's `hone.Tensor`.
nb::tuple fields_of(const Tensor& tensor);
Tensor tensor_of(const nb::tuple& fields);

DType dtype_named(const std::string& name);

}  // namespace hone::python
