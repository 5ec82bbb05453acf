#include "arguments.h"

#include <fmt/format.h>
#include <hone/error.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <unordered_map>

namespace hone::python {
namespace {

using Data = detail::ArgumentData;

/// `hone._arrays` has the same.
enum class Form : std::uint8_t { plain, capsule, view, number, structure };

/// What is known of a type of array.
struct Producer {
  const dlpack::Exchange* exchange = nullptr;
  bool is_torch = false;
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
  Producer producer{.is_torch = nb::cast<bool>(helper("is_torch")(type))};
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") != 0)
    producer.exchange =
        static_cast<dlpack::Exchange*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  while (producer.exchange != nullptr && producer.exchange->version.major != 1)
    producer.exchange = producer.exchange->older;
  return known[type.inc_ref().ptr()] = producer;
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

void check(int status) {
  if (status != 0) throw nb::python_error();
}

[[noreturn]] void refuse(const Kernel& kernel, std::size_t position, std::string_view problem) {
  const std::vector<std::string> names = kernel.parameters();
  throw ArgumentError(fmt::format(
      "{}: argument {}: {}", kernel.name(),
      position < names.size() ? "'" + names[position] + "'" : std::to_string(position + 1), problem));
}

}  // namespace

Arguments::Arguments(const Handle& handle, const nb::tuple& given)
    : chosen_(handle.stream), stream_(chosen_) {
  if (given.size() > max_count) refuse(*handle.kernel, max_count, "no kernel takes so many");
  for (const nb::handle object : given) {
    try {
      data_[count_] = convert(object);
      ++count_;
    } catch (const ArgumentError& error) {
      refuse(*handle.kernel, count_, error.what());
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      // PyTorch adds a backtrace of its own.
      const std::string message = nb::str(error.value()).c_str();
      refuse(*handle.kernel, count_, message.substr(0, message.find('\n')));
    }
  }
}

Data Arguments::convert(nb::handle object) {
  if (object.is_none()) return data_of(nullptr);
  if (PyBool_Check(object.ptr())) return data_of(object.is(Py_True));
  if (PyLong_Check(object.ptr())) return from_integer(object);
  if (PyFloat_CheckExact(object.ptr())) return data_of(PyFloat_AsDouble(object.ptr()));
  const Producer producer = producer_of(object.type());
  if (producer.is_torch) {
    // DLPack has no word for it, so the values would come with the wrong sign.
    static const nb::handle is_neg = PyUnicode_InternFromString("is_neg");
    if (object.attr(is_neg)().is(Py_True))
      throw ArgumentError("it is a negated view; pass its .resolve_neg()");
  }
  return producer.exchange != nullptr ? exchange(object, *producer.exchange, producer.is_torch)
                                      : adapt(object);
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
  if (data.type.device.is_cuda() && !chosen_) {
    void* current = nullptr;
    check(functions.current_stream(tensor.device.device_type, tensor.device.device_id, &current));
    note_stream(reinterpret_cast<std::uintptr_t>(current));
  }
  return data;
}

Data Arguments::adapt(nb::handle object) {
  const auto answer = nb::cast<nb::tuple>(helper("adapt")(object, stream_.value_or(0)));
  const nb::handle value = kept_.emplace_front(answer[1]);
  if (!chosen_ && !answer[2].is_none()) note_stream(nb::cast<std::uintptr_t>(answer[2]));
  switch (static_cast<Form>(nb::cast<int>(answer[0]))) {
    case Form::plain: return convert(value);
    case Form::capsule: return from_capsule(value);
    case Form::view: return data_of(views_.emplace_front(tensor_of(nb::cast<nb::tuple>(value))));
    case Form::number:
      return {{Data::Kind::number, dtype_named(nb::cast<std::string>(value[0]))},
              nb::cast<std::uint64_t>(value[1])};
    case Form::structure: break;
  }
  const auto bytes = nb::cast<nb::bytes>(value);
  if (bytes.size() == 0 || bytes.size() > UINT16_MAX) throw ArgumentError("a struct has 1 to 65,535 bytes");
  return {{.kind = Data::Kind::object,
           .dtype = DType::opaque,
           .item_size = static_cast<std::uint16_t>(bytes.size())},
          reinterpret_cast<std::uintptr_t>(bytes.data())};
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
  // No memory lies there. A view of a storage that has been freed does, by its offset.
  if (data.size != 0 && data.bits < 4096) throw ArgumentError("its memory has been freed");
  data.type.readonly = is_readonly;
  auto& [shape, strides] = layouts_[count_];
  std::copy_n(data.shape, data.type.rank, shape);
  data.shape = shape;
  if (data.strides == nullptr) return data;
  std::copy_n(data.strides, data.type.rank, strides);
  data.strides = strides;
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

nb::tuple fields_of(const Tensor& tensor) {
  const auto tuple_of = [](const Dims& dims) {
    return nb::tuple(nb::cast(std::vector(dims.begin(), dims.end())));
  };
  return nb::make_tuple(reinterpret_cast<std::uintptr_t>(tensor.data()),
                        std::string(to_string(tensor.dtype())), tensor.item_size(), tuple_of(tensor.shape()),
                        tuple_of(tensor.strides()), to_string(tensor.device()), tensor.readonly());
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

DType dtype_named(const std::string& name) {
  if (const std::optional<DType> dtype = parse_dtype(name)) return *dtype;
  throw ArgumentError(fmt::format("'{}' is no dtype; they are named like f32, bf16 and i64", name));
}

}  // namespace hone::python
