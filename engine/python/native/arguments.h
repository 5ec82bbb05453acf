// Python's objects as the arguments of a launch.
#pragma once

#include <hone/kernel.h>

#include <forward_list>
#include <optional>

#include "dlpack.h"
#include "interpreter.h"

namespace hone::python {

/// A kernel, and the stream and the device that its caller chose, if any.
struct Handle {
  Handle derive(Kernel changed) const { return {Owned(std::move(changed)), stream, device, is_op}; }

  Owned<Kernel> kernel;
  std::optional<std::uintptr_t> stream;
  Device device;
  bool is_op = false;
};

/// Python's reference to a layout that is never destroyed.
struct Layout {
  /// Takes the Fields of `hone._dtypes`. Equal fields give the same address.
  explicit Layout(const nb::list& described);
  explicit Layout(const detail::StructLayout& known) : fields(&known) {}

  const detail::StructLayout* fields;
};

/// Made and destroyed with the GIL; `list` needs none. For numbers and the tensors of PyTorch, outside lists
/// and dicts, it allocates nothing.
class Arguments {
 public:
  /// Refers to all three. With `writable`, the tensors of PyTorch that it lacks are read-only. Throws
  /// ArgumentError.
  Arguments(const Handle& handle, const nb::tuple& given, const nb::list* writable = nullptr);
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments() = default;

  std::span<const Argument> list() const { return {reinterpret_cast<const Argument*>(data_), count_}; }
  /// The caller's choice, else the current one of the framework whose arrays are on a GPU. For a launch on a
  /// GPU without such arrays, that of the frameworks that are in use.
  CUstream_st* find_stream();

  /// Tells PyTorch of the tensors that the kernel's launch may have written, and of those that overlap
  /// `written`.
  void note_writes(std::span<const detail::Footprint> written = {}) const;
  /// Adds the memory that the kernel's launch may write.
  void add_written(std::vector<detail::Footprint>& footprints) const;

 private:
  using Data = detail::ArgumentData;
  static constexpr std::size_t max_count = 64;

  /// One of the tensors, at any depth.
  struct Seen {
    /// Among the arguments, where a group counts as its members.
    std::size_t index;
    /// Null unless it is PyTorch's.
    PyObject* of_torch;
    detail::Footprint footprint;
  };

  /// `convert`, with its notes.
  Data take(nb::handle object);
  Data take_group(nb::handle group);
  std::span<const Seen> seen() const {
    return more_seen_.empty() ? std::span<const Seen>(seen_, seen_count_) : more_seen_;
  }
  Data convert(nb::handle object);
  Data from_torch(nb::handle tensor, const dlpack::Exchange* functions);
  Data exchange(nb::handle object, const dlpack::Exchange& functions, bool is_never_readonly);
  Data from_cupy(nb::handle array);
  Data adapt(nb::handle object);
  Data from_complex(nb::handle number);
  Data from_capsule(nb::handle capsule);
  Data from_versioned(const dlpack::Versioned& versioned);
  Data from_dlpack(const dlpack::Tensor& tensor, bool is_readonly);
  /// The same tensor, which no longer refers to its source's shape and strides.
  Data own_layout(Data data);
  /// Notes `ask()`, the current stream of a framework on `device`, unless that is known or makes no
  /// difference.
  template <class Ask>
  void ask_for_stream(const void* framework, Device device, const Ask& ask);
  void note_stream(std::uintptr_t current);

  const Handle& handle_;
  const nb::list* const writable_;
  const std::optional<std::uintptr_t> chosen_;
  std::optional<std::uintptr_t> stream_;
  /// Who was last asked for a stream, and for which device.
  std::pair<const void*, Device> asked_;
  std::size_t count_ = 0;
  /// Of the arguments so far, where a group counts as its members.
  std::size_t flat_count_ = 0;
  /// The last tensor of PyTorch, and whether the last tensor was an array of the caller's.
  PyObject* of_torch_ = nullptr;
  bool is_array_ = false;
  /// From an argument to the member that is being read, such as `.rows[2]`.
  std::string path_;
  int depth_ = 0;
  Data data_[max_count];
  std::size_t seen_count_ = 0;
  Seen seen_[max_count];
  /// All of them, once those are too few.
  std::vector<Seen> more_seen_;
  /// Copies, since another thread may change a tensor's own while the GIL is released.
  using Dimensions = std::array<std::array<std::int64_t, max_rank>, 2>;
  std::size_t layout_count_ = 0;
  Dimensions layouts_[max_count];
  std::forward_list<Dimensions> more_layouts_;
  std::forward_list<std::vector<Data>> lists_;
  std::forward_list<std::vector<NamedArgument>> structs_;
  std::forward_list<std::array<double, 2>> complex_numbers_;
  std::forward_list<nb::object> kept_;
  std::forward_list<Tensor> views_;
};

/// To and from the fields of Python's `hone.Tensor`.
nb::tuple fields_of(const Tensor& tensor, const detail::StructLayout* layout = nullptr);
Tensor tensor_of(const nb::tuple& fields);

/// A Python int that keeps the integer's own type, if it has one.
nb::object integer_of(std::int64_t value, DType own_type);

DType dtype_named(const std::string& name);

}  // namespace hone::python
