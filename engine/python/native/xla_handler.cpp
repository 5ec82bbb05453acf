// What XLA calls for a function of `hone.jax`. It runs no Python, and takes no GIL.
//
// A call has one attribute, a text that `hone._jax` writes. It holds no address, so it means the same in
// every process. Each word is a line:
//
//   call     = kernel's-name {setting} {argument}
//   setting  = "option" name json | "grid" x y z | "block" x y z | "shared" bytes
//   argument = "operand" index dtype | "result" index dtype    a tensor, of which only a result is writable
//            | "traced" index dtype                            the number in an operand
//            | "integer" value own-dtype | "number" bits dtype | "complex" bits bits dtype
//            | "null" | "default" | "list" count {argument} | "fields" count {name argument}
#include <fmt/format.h>

#include <charconv>
#include <memory_resource>
#include <mutex>
#include <shared_mutex>

#include "bindings.h"
#include "xla.h"

namespace hone::python {
namespace {

using Data = detail::ArgumentData;

/// XLA may run an executable at any time, so a kernel stays once it is added.
class Registry {
 public:
  static Registry& get() {
    static auto& registry = *new Registry;
    return registry;
  }

  void add(const std::string& name, const Kernel& kernel) {
    const std::unique_lock lock(mutex_);
    kernels_.emplace(name, kernel);
  }

  const Kernel& find(std::string_view name) {
    const std::shared_lock lock(mutex_);
    if (const auto found = kernels_.find(name); found != kernels_.end()) return found->second;
    throw ConfigError(fmt::format(
        "this program was traced with the kernel {}, which this process lacks. Call hone.jax first, on a "
        "kernel with the same source, headers, load options and modifiers",
        name));
  }

 private:
  std::shared_mutex mutex_;
  std::map<std::string, Kernel, std::less<>> kernels_;
};

class Call {
 public:
  Call(const xla::CallFrame& frame, Device device, CUstream_st* stream)
      : frame_(frame), device_(device), stream_(stream) {
    const xla::Attributes& attributes = frame.attributes;
    if (attributes.count != 1 || attributes.types[0] != xla::Attributes::is_text) refuse();
    const auto& text = *static_cast<const xla::Text*>(attributes.values[0]);
    rest_ = {text.data, text.size};
  }

  void launch() {
    Kernel kernel = Registry::get().find(word()).on(Stream(stream_));
    std::pmr::vector<Argument> arguments(&memory_);
    while (!rest_.empty()) {
      const std::string_view tag = word();
      if (tag == "option") {
        const std::string_view name = word();
        kernel = kernel.with(name, Value::from_json(word()));
      } else if (tag == "grid" || tag == "block") {
        const std::array extents{number<std::int64_t>(), number<std::int64_t>(), number<std::int64_t>()};
        kernel = tag == "grid" ? kernel.grid(extents[0], extents[1], extents[2])
                               : kernel.block(extents[0], extents[1], extents[2]);
      } else if (tag == "shared") {
        kernel = kernel.shared(number<std::int64_t>());
      } else {
        arguments.push_back(argument(tag, 0));
      }
    }
    kernel.launch_list(arguments);
  }

 private:
  static constexpr int max_depth = 16;

  [[noreturn]] static void refuse() { throw ArgumentError("this call was not made by hone.jax"); }

  std::string_view word() {
    const std::size_t end = rest_.find('\n');
    if (end == std::string_view::npos) refuse();
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  template <class Integer>
  static Integer number_in(std::string_view text) {
    Integer value{};
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) refuse();
    return value;
  }
  template <class Integer>
  Integer number() {
    return number_in<Integer>(word());
  }

  DType dtype() { return parse_dtype(word()).value_or(DType::opaque); }

  const xla::Buffer& buffer_in(const xla::Buffers& buffers) {
    const auto index = number<std::uint32_t>();
    if (index >= buffers.count) refuse();
    return *buffers.items[index];
  }

  /// It lasts until the call ends.
  template <class T>
  T& keep(T value) {
    static_assert(std::is_trivially_destructible_v<T>);
    return *allocator().new_object<T>(std::move(value));
  }
  std::pmr::polymorphic_allocator<> allocator() { return &memory_; }

  Argument argument(std::string_view tag, int depth) {
    if (tag == "operand") return tensor(buffer_in(frame_.operands), true);
    if (tag == "result") return tensor(buffer_in(frame_.results), false);
    if (tag == "null") return nullptr;
    if (tag == "default") return by_default;
    if (tag == "list" || tag == "fields") return std::bit_cast<Argument>(group(tag == "fields", depth + 1));
    return std::bit_cast<Argument>(tag == "traced" ? traced(buffer_in(frame_.operands)) : constant(tag));
  }

  Argument tensor(const xla::Buffer& buffer, bool is_readonly) {
    const DType type = dtype();
    const Dims shape(std::span(buffer.shape, static_cast<std::size_t>(buffer.rank)));
    return keep(Tensor(buffer.data, type, size_of(type), is_readonly, shape, {}, device_));
  }

  /// On a GPU, this waits for the work that computes it.
  Data traced(const xla::Buffer& buffer) {
    const DType type = dtype();
    void* element = keep(std::array<std::uint64_t, 2>{}).data();
    detail::download(element, buffer.data, size_of(type), device_, stream_);
    const Argument& scalar = keep(Argument(keep(Tensor(element, type, size_of(type), true, {}, {}, {}))));
    return Data::group_of(Data::Members::scalar, &scalar, 1);
  }

  Data constant(std::string_view tag) {
    if (tag == "integer") {
      const std::string_view value = word();
      auto data = std::bit_cast<Data>(value.starts_with('-') ? Argument(number_in<std::int64_t>(value))
                                                             : Argument(number_in<std::uint64_t>(value)));
      if (const DType own = dtype(); own != DType::opaque) data.set_own_type(own);
      return data;
    }
    const auto bits = number<std::uint64_t>();
    if (tag == "number") return {{Data::Kind::number, dtype()}, bits};
    if (tag != "complex") refuse();
    const auto& parts = keep(std::array{bits, number<std::uint64_t>()});
    const DType type = dtype();
    return {
        {.kind = Data::Kind::object, .dtype = type, .item_size = static_cast<std::uint16_t>(size_of(type))},
        reinterpret_cast<std::uintptr_t>(parts.data())};
  }

  Data group(bool has_names, int depth) {
    const auto count = number<std::size_t>();
    if (depth > max_depth || count > rest_.size()) refuse();
    if (!has_names) {
      auto* items = allocator().allocate_object<Argument>(count);
      for (std::size_t i = 0; i < count; ++i) std::construct_at(items + i, argument(word(), depth));
      return Data::group_of(Data::Members::items, items, count);
    }
    auto* fields = allocator().allocate_object<NamedArgument>(count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view name = word();
      std::construct_at(fields + i, name, argument(word(), depth));
    }
    return Data::group_of(Data::Members::fields, fields, count);
  }

  const xla::CallFrame& frame_;
  const Device device_;
  CUstream_st* const stream_;
  std::string_view rest_;
  /// Enough for two dozen tensors. Only what does not fit is allocated.
  std::array<std::byte, 16 << 10> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};
};

/// Null if all results are empty.
const void* first_result(const xla::CallFrame& frame) {
  for (const xla::Buffer* result : std::span(frame.results.items, frame.results.count)) {
    if (std::count(result->shape, result->shape + result->rank, 0) == 0) return result->data;
  }
  return nullptr;
}

xla::Error* error_of(const xla::CallFrame& frame, xla::ErrorArguments::Code code, const char* message) {
  xla::ErrorArguments arguments{{sizeof arguments}, message, code};
  return frame.api->create_error(&arguments);
}

template <Device::Kind Platform>
xla::Error* handle(const xla::CallFrame* frame) noexcept {
  const xla::Extension* extension = frame->header.extension;
  if (extension != nullptr && extension->type == xla::Extension::asks_for_metadata) {
    xla::Metadata& metadata = *reinterpret_cast<const xla::MetadataExtension*>(extension)->metadata;
    // Older releases, such as that of JAX 0.6, give no `api` with this question. They take version 0.1.
    metadata.version = {{sizeof(xla::Version)}, 0, frame->api != nullptr ? frame->api->version.minor : 1};
    // So XLA keeps the call out of its command buffers. Captured, it could neither tune nor read a number.
    metadata.traits = 0;
    return nullptr;
  }
  try {
    const void* result = first_result(*frame);
    if (result == nullptr) return nullptr;
    Device device = Device::cpu();
    xla::StreamArguments asked{{sizeof asked}, frame->context};
    if constexpr (Platform == Device::Kind::cuda) {
      if (xla::Error* error = frame->api->get_stream(&asked)) return error;
      // XLA numbers its devices in its own way.
      device = device_of(result);
      if (!device.is_cuda())
        throw DeviceError("XLA gave a kernel's result no memory on a GPU that hone can use");
    }
    Call(*frame, device, static_cast<CUstream_st*>(asked.stream)).launch();
    return nullptr;
  } catch (const ArgumentError& error) {
    return error_of(*frame, xla::ErrorArguments::invalid_argument, error.what());
  } catch (const std::exception& error) {
    return error_of(*frame, xla::ErrorArguments::failed_precondition, error.what());
  }
}

}  // namespace

void bind_xla(nb::module_& module) {
  module.def("add_xla_kernel",
             [](const std::string& name, const Handle& added) { Registry::get().add(name, *added.kernel); });
  module.def("xla_handler", [](bool is_for_gpu) {
    return nb::capsule(
        reinterpret_cast<void*>(is_for_gpu ? &handle<Device::Kind::cuda> : &handle<Device::Kind::cpu>));
  });
}

}  // namespace hone::python
