#include "arguments.h"

#include <fmt/format.h>
#include <hone/error.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "ndarrays.h"
#include "torch.h"

namespace hone::python {
namespace {

using Data = detail::ArgumentData;

/// `hone._arrays` has the same.
enum class Form : std::uint8_t { plain, capsule, view, number, integer, structure, complex, omitted };

/// What is known of a type of argument.
struct Producer {
  /// `hone._arrays` has the same.
  enum class Family : std::uint8_t { other, torch, numpy, cupy, numpy_scalar };

  const dlpack::Exchange* exchange = nullptr;
  Family family = Family::other;
  /// Of a scalar.
  DType dtype = DType::opaque;
};

/// The GIL guards it. A static's own guard would be held while the import lets other threads run.
constinit PyObject* arrays = nullptr;

nb::object helper(const char* name) {
  if (arrays == nullptr) arrays = nb::module_::import_("hone._arrays").release().ptr();
  return nb::handle(arrays).attr(name);
}

Producer producer_of(nb::handle type) {
  // Never destroyed, and its types are kept, so that no other comes to have one's address. The GIL guards it.
  static auto& known = *new std::unordered_map<PyObject*, Producer>;
  if (const auto found = known.find(type.ptr()); found != known.end()) return found->second;
  // It raises for a subclass whose values are not in its memory, which is then never known.
  const nb::object answer = helper("family_of")(type);
  Producer producer{.family = static_cast<Producer::Family>(nb::cast<int>(answer[0])),
                    .dtype = parse_dtype(nb::cast<std::string>(answer[1])).value_or(DType::opaque)};
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") != 0)
    producer.exchange =
        static_cast<dlpack::Exchange*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  while (producer.exchange != nullptr && producer.exchange->version.major != 1)
    producer.exchange = producer.exchange->older;
  // ctypes makes a type for each length of array.
  constexpr std::size_t max_types = 1024;
  if (known.size() >= max_types) {
    for (const auto& [other, its_producer] : std::exchange(known, {})) Py_DECREF(other);
  }
  if (known.emplace(type.ptr(), producer).second) type.inc_ref();
  return producer;
}

Data data_of(const Argument& argument) { return std::bit_cast<Data>(argument); }

Data from_integer(nb::handle object) {
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  if (overflow == 0) return data_of(value);
  const unsigned long long large = PyLong_AsUnsignedLongLong(object.ptr());
  if (PyErr_Occurred() == nullptr) return data_of(large);
  PyErr_Clear();
  throw ArgumentError("it does not fit 64 bits");
}

Data from_typed_integer(nb::handle object, DType dtype) {
  Data data = from_integer(object);
  data.set_own_type(dtype);
  return data;
}

/// `layout` is a Layout or None.
Data described(Data data, nb::handle layout) {
  if (!layout.is_none()) data.describe(*nb::cast<const Layout&>(layout).fields);
  return data;
}

void check(int status) {
  if (status != 0) throw nb::python_error();
}

[[noreturn]] void refuse(const Kernel& kernel, std::size_t position, std::string_view path,
                         std::string_view problem) {
  const std::vector<std::string> names = kernel.parameters();
  throw ArgumentError(fmt::format("{}: argument {}: {}", kernel.name(),
                                  position < names.size() ? fmt::format("'{}{}'", names[position], path)
                                                          : fmt::format("{}{}", position + 1, path),
                                  problem));
}

}  // namespace

Layout::Layout(const nb::list& described) {
  // The GIL guards it.
  static auto& known = *new std::set<detail::StructLayout>;
  detail::StructLayout layout;
  for (const nb::handle field : described) {
    const auto whole = [&](int i) { return nb::cast<std::uint32_t>(field[i]); };
    const auto type = nb::cast<std::string>(field[1]);
    using enum detail::Field::Sort;
    const auto sort = type == "word"        ? word
                      : type == "bit_field" ? bit_field
                      : type == "bytes"     ? bytes
                                            : number;
    layout.push_back(
        {nb::cast<std::string>(field[0]), sort,
         parse_dtype(sort == word ? nb::cast<std::string>(field[6]) : type).value_or(DType::opaque), whole(2),
         whole(3), whole(4), nb::cast<bool>(field[5])});
  }
  fields = &*known.insert(std::move(layout)).first;
}

Arguments::Arguments(const Handle& handle, const nb::tuple& given, const nb::list* writable)
    : handle_(handle), writable_(writable), chosen_(handle.stream), stream_(chosen_) {
  if (given.size() > max_count) refuse(*handle.kernel, max_count, "", "no kernel takes so many");
  for (const nb::handle object : given) {
    try {
      data_[count_] = take(object);
      ++count_;
    } catch (const ArgumentError& error) {
      refuse(*handle.kernel, count_, path_, error.what());
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      // PyTorch adds a backtrace of its own.
      const std::string message = nb::str(error.value()).c_str();
      refuse(*handle.kernel, count_, path_, message.substr(0, message.find('\n')));
    }
  }
}

CUstream_st* Arguments::find_stream() {
  if (!stream_ && handle_.device.is_cuda())
    stream_ =
        nb::cast<std::uintptr_t>(helper("current_stream")(handle_.kernel->name(), handle_.device.index));
  return reinterpret_cast<CUstream_st*>(stream_.value_or(0));
}

void Arguments::note_writes(std::span<const detail::Footprint> written) const {
  if (of_torch_ == nullptr) return;
  const auto by_kernel = handle_.kernel->written_arguments(list());
  for (const Seen& tensor : seen()) {
    const auto overlaps = [&](const detail::Footprint& other) { return tensor.footprint.overlaps(other); };
    if (tensor.of_torch != nullptr && (by_kernel[tensor.index] || std::ranges::any_of(written, overlaps)))
      torch::raise_version(tensor.of_torch);
  }
}

void Arguments::add_written(std::vector<detail::Footprint>& footprints) const {
  const auto written = handle_.kernel->written_arguments(list());
  for (const Seen& tensor : seen()) {
    if (written[tensor.index]) footprints.push_back(tensor.footprint);
  }
}

Data Arguments::take(nb::handle object) {
  is_array_ = false;
  const Data data = convert(object);
  if (data.type.kind == Data::Kind::group) return data;
  if (++flat_count_ > detail::max_arguments) {
    throw ArgumentError(
        fmt::format("a call has at most {} arguments, where each field and each item counts as one; pass a "
                    "long list as an array",
                    detail::max_arguments));
  }
  if (data.type.kind != Data::Kind::tensor) return data;
  const Seen tensor{flat_count_ - 1, of_torch_ == object.ptr() ? of_torch_ : nullptr, data.footprint};
  if (seen_count_ < max_count) [[likely]] {
    seen_[seen_count_++] = tensor;
  } else {
    if (more_seen_.empty()) more_seen_.assign(std::begin(seen_), std::end(seen_));
    more_seen_.push_back(tensor);
  }
  // Only the engine knows whether its parameter takes a number.
  if (data.type.rank != 0 || !is_array_ || data.type.device.is_cuda()) [[likely]]
    return data;
  return Data::group_of(Data::Members::scalar, lists_.emplace_front(1, data).data(), 1);
}

Data Arguments::take_group(nb::handle group) {
  constexpr int max_depth = 16;
  if (++depth_ > max_depth)
    throw ArgumentError(fmt::format("lists and dicts nest at most {} deep", max_depth));
  const bool is_dict = PyDict_Check(group.ptr());
  // A copy keeps the members, whatever another thread does while the GIL is released.
  const nb::tuple members(nb::steal(is_dict ? PyDict_Items(group.ptr()) : Py_NewRef(group.ptr())));
  kept_.push_front(members);
  const std::size_t outer = path_.size();
  std::vector<Data>& items = lists_.emplace_front();
  std::vector<NamedArgument>& fields = structs_.emplace_front();
  for (const nb::handle member : members) {
    if (is_dict) {
      std::string_view name;
      if (!nb::try_cast(member[0], name))
        throw ArgumentError("the keys of a dict are the names of fields, as str");
      (path_ += '.') += name;
      fields.emplace_back(name, std::bit_cast<Argument>(take(member[1])));
    } else {
      fmt::format_to(std::back_inserter(path_), "[{}]", items.size());
      items.push_back(take(member));
    }
    path_.resize(outer);
  }
  --depth_;
  return is_dict ? Data::group_of(Data::Members::fields, fields.data(), fields.size())
                 : Data::group_of(Data::Members::items, items.data(), items.size());
}

Data Arguments::convert(nb::handle object) {
  if (object.is_none()) return data_of(nullptr);
  if (PyBool_Check(object.ptr())) return data_of(object.is(Py_True));
  if (PyLong_CheckExact(object.ptr())) return from_integer(object);
  if (PyFloat_CheckExact(object.ptr())) return data_of(PyFloat_AsDouble(object.ptr()));
  const Producer producer = producer_of(object.type());
  switch (producer.family) {
    case Producer::Family::torch: return from_torch(object, producer.exchange);
    case Producer::Family::cupy: return from_cupy(object);
    case Producer::Family::numpy: {
      const std::optional<Tensor> tensor = tensor_of_numpy(object);
      return tensor ? own_layout(data_of(*tensor)) : adapt(object);
    }
    case Producer::Family::numpy_scalar:
      if (is_integer(producer.dtype)) return from_typed_integer(nb::int_(object), producer.dtype);
      return {{Data::Kind::number, producer.dtype}, bits_of_numpy(object)};
    case Producer::Family::other: break;
  }
  if (PyDict_CheckExact(object.ptr()) || PyList_CheckExact(object.ptr()) || PyTuple_CheckExact(object.ptr()))
    return take_group(object);
  return producer.exchange != nullptr ? exchange(object, *producer.exchange, false) : adapt(object);
}

template <class Ask>
void Arguments::ask_for_stream(const void* framework, Device device, const Ask& ask) {
  if (!device.is_cuda() || chosen_ || asked_ == std::pair(framework, device)) return;
  note_stream(ask());
  asked_ = {framework, device};
}

Data Arguments::from_cupy(nb::handle array) {
  const std::optional<Tensor> tensor = tensor_of_cupy(array);
  if (!tensor) return adapt(array);
  ask_for_stream(array.type().ptr(), tensor->device(),
                 [&] { return current_stream_of_cupy(tensor->device()); });
  return own_layout(data_of(*tensor));
}

Data Arguments::from_torch(nb::handle tensor, const dlpack::Exchange* functions) {
  if (of_torch_ == nullptr) torch::refuse_tracing(tensor);
  of_torch_ = tensor.ptr();
  try {
    Data data = functions != nullptr ? exchange(tensor, *functions, true) : adapt(tensor);
    torch::check_values(tensor, data);
    if (writable_ != nullptr) [[unlikely]] {
      data.type.readonly = true;
      for (const nb::handle other : *writable_) data.type.readonly &= !other.is(tensor);
    }
    return data;
  } catch (const std::exception&) {
    torch::explain_failure(tensor);
    throw;
  }
}

Data Arguments::exchange(nb::handle object, const dlpack::Exchange& functions, bool is_never_readonly) {
  dlpack::Tensor tensor{};
  Data data{};
  if (is_never_readonly && functions.export_borrowed != nullptr) {
    check(functions.export_borrowed(object.ptr(), &tensor));
    data = from_dlpack(tensor, false);
  } else {
    dlpack::Versioned* owned = nullptr;
    check(functions.export_owned(object.ptr(), &owned));
    kept_.push_front(nb::capsule(owned, [](void* last) noexcept {
      auto* versioned = static_cast<dlpack::Versioned*>(last);
      if (versioned->deleter != nullptr) versioned->deleter(versioned);
    }));
    data = from_versioned(*owned);
    tensor = owned->tensor;
  }
  ask_for_stream(&functions, data.type.device, [&] {
    void* current = nullptr;
    check(functions.current_stream(tensor.device.device_type, tensor.device.device_id, &current));
    return reinterpret_cast<std::uintptr_t>(current);
  });
  return data;
}

Data Arguments::adapt(nb::handle object) {
  const auto answer = nb::cast<nb::tuple>(helper("adapt")(object, stream_.value_or(0)));
  const nb::handle value = kept_.emplace_front(answer[1]);
  if (!chosen_ && !answer[2].is_none()) note_stream(nb::cast<std::uintptr_t>(answer[2]));
  switch (static_cast<Form>(nb::cast<int>(answer[0]))) {
    case Form::plain: return convert(value);
    case Form::capsule: return from_capsule(value);
    case Form::view:
      return described(data_of(views_.emplace_front(tensor_of(nb::cast<nb::tuple>(value)))), value[7]);
    case Form::integer: return from_typed_integer(value[1], dtype_named(nb::cast<std::string>(value[0])));
    case Form::number:
      return {{Data::Kind::number, dtype_named(nb::cast<std::string>(value[0]))},
              nb::cast<std::uint64_t>(value[1])};
    case Form::complex: return from_complex(value);
    case Form::omitted: return data_of(by_default);
    case Form::structure: break;
  }
  const auto bytes = nb::cast<nb::bytes>(value[0]);
  if (bytes.size() == 0 || bytes.size() > UINT16_MAX) throw ArgumentError("a struct has 1 to 65,535 bytes");
  return described({{.kind = Data::Kind::object,
                     .dtype = DType::opaque,
                     .item_size = static_cast<std::uint16_t>(bytes.size())},
                    reinterpret_cast<std::uintptr_t>(bytes.data())},
                   value[1]);
}

// `number` is a dtype, a real part and an imaginary part.
Data Arguments::from_complex(nb::handle number) {
  const DType dtype = dtype_named(nb::cast<std::string>(number[0]));
  auto& parts =
      complex_numbers_.emplace_front(std::array{nb::cast<double>(number[1]), nb::cast<double>(number[2])});
  if (dtype == DType::c64)
    parts[0] = std::bit_cast<double>(std::array{static_cast<float>(parts[0]), static_cast<float>(parts[1])});
  return {
      {.kind = Data::Kind::object, .dtype = dtype, .item_size = static_cast<std::uint16_t>(size_of(dtype))},
      reinterpret_cast<std::uintptr_t>(parts.data())};
}

// The capsule is kept and not renamed, so its own destructor ends the loan.
Data Arguments::from_capsule(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0)
    return from_versioned(
        *static_cast<dlpack::Versioned*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned")));
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor") == 0)
    throw ArgumentError("its __dlpack__ gave no DLPack capsule");
  return from_dlpack(*static_cast<dlpack::Tensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor")), false);
}

Data Arguments::from_versioned(const dlpack::Versioned& versioned) {
  if (versioned.version.major != 1)
    throw ArgumentError(
        fmt::format("it comes by DLPack {}, and hone reads DLPack 1", versioned.version.major));
  // What a kernel wrote to a copy would be lost.
  return from_dlpack(versioned.tensor,
                     (versioned.flags & (dlpack::Versioned::is_readonly | dlpack::Versioned::is_copy)) != 0);
}

Data Arguments::from_dlpack(const dlpack::Tensor& tensor, bool is_readonly) {
  Data data = data_of(tensor);
  data.type.readonly = is_readonly;
  return own_layout(data);
}

Data Arguments::own_layout(Data data) {
  // No memory lies there. A view of memory that has been freed does, by its offset.
  if (data.size != 0 && data.bits < 4096) throw ArgumentError("its memory has been freed");
  is_array_ = true;
  auto& [shape, strides] =
      layout_count_ < max_count ? layouts_[layout_count_++] : more_layouts_.emplace_front();
  std::copy_n(data.shape, data.type.rank, shape.data());
  data.shape = shape.data();
  if (data.strides == nullptr) return data;
  std::copy_n(data.strides, data.type.rank, strides.data());
  data.strides = strides.data();
  return data;
}

void Arguments::note_stream(std::uintptr_t current) {
  // 1 is another name for the default stream.
  current = current == 1 ? 0 : current;
  if (stream_.value_or(current) != current) {
    throw ArgumentError(
        "its framework's current stream is not that of the arrays before it; choose one with .on(stream)");
  }
  stream_ = current;
}

nb::tuple fields_of(const Tensor& tensor, const detail::StructLayout* layout) {
  const auto tuple_of = [](const Dims& dims) {
    return nb::tuple(nb::cast(std::vector(dims.begin(), dims.end())));
  };
  return nb::make_tuple(reinterpret_cast<std::uintptr_t>(tensor.data()),
                        std::string(to_string(tensor.dtype())), tensor.item_size(), tuple_of(tensor.shape()),
                        tuple_of(tensor.strides()), to_string(tensor.device()), tensor.readonly(),
                        layout != nullptr ? nb::cast(Layout(*layout)) : nb::none());
}

Tensor tensor_of(const nb::tuple& fields) {
  const auto dtype = nb::cast<std::string>(fields[1]);
  return {reinterpret_cast<const void*>(nb::cast<std::uintptr_t>(fields[0])),
          dtype == "opaque" ? DType::opaque : dtype_named(dtype),
          nb::cast<std::size_t>(fields[2]),
          nb::cast<bool>(fields[6]),
          Dims(nb::cast<std::vector<std::int64_t>>(fields[3])),
          Dims(nb::cast<std::vector<std::int64_t>>(fields[4])),
          Device::parse(nb::cast<std::string>(fields[5]))};
}

nb::object integer_of(std::int64_t value, DType own_type) {
  if (own_type == DType::opaque) return nb::int_(value);
  return helper("TypedInt")(value, std::string(to_string(own_type)));
}

DType dtype_named(const std::string& name) {
  if (const std::optional<DType> dtype = parse_dtype(name)) return *dtype;
  throw ArgumentError(fmt::format("'{}' is no dtype; they are named like f32, bf16 and i64", name));
}

}  // namespace hone::python
