#include "engine/recording/spelling.h"

#include "backends/variable_names.h"
#include "engine/binding/raw_pointers.h"
#include "engine/code/variable_access.h"
#include "engine/recording/load_call.h"

namespace hone::detail {
namespace {

using frontend::Form;

std::string spell_float(auto value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

/// The bits of an integer are extended to 64.
std::string spell_number(DType dtype, std::uint64_t bits, DType own_type = DType::opaque) {
  if (dtype == DType::boolean) return (bits & 0xff) != 0 ? "true" : "false";
  if (is_integer(dtype)) {
    const std::string digits =
        is_signed_integer(dtype) ? std::to_string(static_cast<std::int64_t>(bits)) : std::to_string(bits);
    return own_type == DType::opaque ? digits : fmt::format("{}({})", to_string(own_type), digits);
  }
  const double value = decode_float(dtype, bits);
  if (dtype == DType::f64) return spell_float(value);
  return fmt::format("{}({})", to_string(dtype), spell_float(static_cast<float>(value)));
}

template <class Part>
std::string spell_complex(std::string_view bytes) {
  Part parts[2];
  bytes.copy(reinterpret_cast<char*>(parts), sizeof parts);
  return fmt::format("{}{:+}j", parts[0], parts[1]);
}

/// Of one value in memory.
std::string spell_bytes(DType dtype, std::string_view bytes) {
  if (dtype == DType::c64) return fmt::format("c64({})", spell_complex<float>(bytes));
  if (dtype == DType::c128) return spell_complex<double>(bytes);
  if (dtype == DType::opaque)
    return fmt::format("bytes({:02x})",
                       fmt::join(std::vector<unsigned char>(bytes.begin(), bytes.end()), ""));
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  const auto unused = static_cast<int>(64 - 8 * bytes.size());
  return spell_number(dtype,
                      is_signed_integer(dtype) ? static_cast<std::int64_t>(bits << unused) >> unused : bits);
}

std::string spell_elements(DType dtype, std::size_t item_size) {
  return dtype == DType::opaque ? fmt::format("bytes{}", item_size) : std::string(to_string(dtype));
}

class Speller {
 public:
  Speller(const Overload& overload, const Request& request, const LaunchLog* data)
      : overload_(overload),
        definition_(overload.program.definition),
        request_(request),
        data_(data),
        places_(request.arguments.size()) {
    place_tensors();
  }

  std::vector<std::string> spell() {
    const std::vector<std::string>& parameters = overload_.program.load_call->parameters;
    if (!definition_.flattening) {
      for (const std::string& name : parameters) add(name, {});
      return words_;
    }
    // What `param` and `global` add comes last, whatever is left out before it.
    const std::vector<Form>& given = definition_.flattening->form.members;
    const auto extras =
        static_cast<std::size_t>(std::ranges::count_if(definition_.passed, [&](std::size_t parameter) {
          return parameter >= definition_.kernel_parameters;
        }));
    const std::size_t last = parameters.size() - extras - 1;
    for (std::size_t i = 0; i + extras < given.size(); ++i) {
      const std::string& name = parameters[std::min(i, last)];
      add(name.ends_with("...") ? fmt::format("{}[{}]", name.substr(0, name.size() - 3), i - last) : name,
          given[i]);
    }
    for (const std::string& name : std::span(parameters).last(extras)) add(name, {});
    return words_;
  }

 private:
  /// Where a tensor's lowest byte lies in the memory that it shares with those that overlap it.
  struct Position {
    std::size_t lowest = 0;
    std::uint64_t offset = 0;
    /// Of the lowest tensor: the name that they all give for that memory.
    std::string memory;
  };

  static bool has_memory(const ArgumentData& argument) {
    return argument.type.kind == ArgumentKind::tensor ||
           (argument.type.kind == ArgumentKind::pointer && argument.bits != 0);
  }

  void place_tensors() {
    std::vector<std::pair<std::uint64_t, std::size_t>> order;
    for (std::size_t i = 0; i < places_.size(); ++i) {
      if (has_memory(request_.arguments[i])) order.emplace_back(request_.arguments[i].footprint.begin, i);
    }
    std::ranges::sort(order);
    const std::uint64_t alignment = alignment_read_by(definition_);
    std::uint64_t base = 0, end = 0;
    std::size_t lowest = 0;
    for (const auto& [begin, i] : order) {
      if (begin >= end) std::tie(lowest, base) = std::pair(i, begin - begin % alignment);
      places_[i] = {lowest, begin - base};
      end = std::max(end, request_.arguments[i].footprint.end);
    }
  }

  void add(const std::string& path, const Form& form) {
    if (form.is_single()) {
      words_.push_back(fmt::format("{}={}", path, spell_argument(path, next_++, form.kind)));
    } else if (form.members.empty()) {
      words_.push_back(path + (form.kind == Form::Kind::omitted ? "=default"
                               : form.kind == Form::Kind::list  ? "=()"
                                                                : "={}"));
    }
    for (std::size_t i = 0; i < form.members.size(); ++i) {
      const Form& member = form.members[i];
      add(form.kind == Form::Kind::list ? fmt::format("{}[{}]", path, i) : path + "." + member.name, member);
    }
  }

  std::string spell_argument(const std::string& path, std::size_t i, Form::Kind kind) {
    const ArgumentData& argument = request_.arguments[i];
    const ArgumentData::Type& type = argument.type;
    if (type.kind == ArgumentKind::number)
      return spell_number(type.dtype, argument.bits, argument.own_type());
    std::string marks = kind == Form::Kind::pointer_to_const ? " const" : "";
    if (type.dtype == DType::opaque && argument.described() != nullptr) marks += " checked";
    if (type.kind == ArgumentKind::object)
      return spell_bytes(type.dtype, {reinterpret_cast<const char*>(argument.bits), type.item_size}) + marks;
    if (!has_memory(argument)) {
      // It may still decide a template parameter.
      const bool is_typed = type.kind == ArgumentKind::pointer && type.item_size != 0;
      return is_typed ? spell_elements(type.dtype, type.item_size) + "[0] pointer" + marks : "null";
    }
    backend::AddressRange span{argument.footprint.begin, argument.footprint.end};
    std::string text = (is_unsized(argument) ? spell_pointer(i, span) : spell_tensor(argument)) + marks;
    std::string& memory = places_[places_[i].lowest].memory;
    if (!memory.empty()) text += " in=" + memory;
    if (memory.empty()) memory = path;
    if (places_[i].offset != 0) text += fmt::format(" offset={}", places_[i].offset);
    if (data_ == nullptr || span.size() == 0 || definition_.rules[definition_.passed[i]].output) return text;
    std::string bytes(span.size(), '\0');
    overload_.backend.download(bytes.data(), reinterpret_cast<const void*>(span.begin), bytes.size(),
                               request_.overrides.stream.handle());
    return text + " data=" + data_->save(bytes, ".bin");
  }

  static std::string spell_tensor(const ArgumentData& tensor) {
    std::vector<std::int64_t> shape(tensor.type.rank), strides(tensor.type.rank);
    bool is_row_major = true;
    std::uint64_t packed = 1;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      shape[axis] = frontend::shape_of(tensor, axis);
      strides[axis] = frontend::stride_of(tensor, axis);
      is_row_major &= strides[axis] == static_cast<std::int64_t>(packed);
      packed *= static_cast<std::uint64_t>(shape[axis]);
    }
    return fmt::format("{}[{}]{}{}", spell_elements(tensor.type.dtype, tensor.type.item_size),
                       fmt::join(shape, ","),
                       is_row_major ? "" : fmt::format(" strides=({})", fmt::join(strides, ",")),
                       (tensor.footprint.traits & Footprint::from_extent) != 0 ? " pointer" : "");
  }

  /// As in a trial, it reaches to the next argument or to the end of its allocation. Sets `span` to that.
  std::string spell_pointer(std::size_t i, backend::AddressRange& span) const {
    const ArgumentData& pointer = request_.arguments[i];
    const bool is_void = pointer.type.item_size == 0;
    const std::string& declared = definition_.declaration.parameters[definition_.passed[i]].base_type;
    const DType dtype =
        is_void ? frontend::dtype_of_spelling(declared).value_or(DType::opaque) : pointer.type.dtype;
    const std::size_t item_size = is_void ? std::max<std::size_t>(size_of(dtype), 1) : pointer.type.item_size;
    const auto allocation = overload_.backend.allocation_around(pointer.bits, max_allocation_bytes);
    span.end = allocation ? allocation->end : span.begin;
    for (const ArgumentData& other : request_.arguments) {
      if (has_memory(other) && other.footprint.begin > span.begin)
        span.end = std::min(span.end, other.footprint.begin);
    }
    const std::uint64_t count = allocation ? std::max<std::uint64_t>(span.size() / item_size, 1) : 0;
    span.end = span.begin + count * item_size;
    return fmt::format("{}[{}] {}", spell_elements(dtype, item_size),
                       allocation ? std::to_string(count) : "?", is_void ? "void" : "pointer");
  }

  const Overload& overload_;
  const frontend::Definition& definition_;
  const Request& request_;
  const LaunchLog* data_;
  std::vector<Position> places_;
  std::size_t next_ = 0;
  std::vector<std::string> words_;
};

}  // namespace

std::uint64_t alignment_read_by(const frontend::Definition& definition) {
  const auto asks = [](const frontend::Expression* expression) {
    return expression->any([](const frontend::Expression& node) { return node.op == frontend::Op::aligned; });
  };
  // The larger is that of a Buffer.
  return std::ranges::any_of(definition.expressions(), asks) ? 256 : vector_alignment;
}

std::vector<std::string> spell_arguments(const Overload& overload, const Request& request,
                                         const LaunchLog* data) {
  return Speller(overload, request, data).spell();
}

std::vector<std::string> spell_variables(const Overload& overload, const Request& request,
                                         const LaunchLog* data) {
  const auto& known = overload.program.definition.file.findings.variables;
  if (known.empty()) return {};
  const Place place{overload.device, overload.backend, request.overrides.stream.handle()};
  const std::shared_ptr<SharedVariables> variables = overload.program.variables();
  variables->open(place);
  std::vector<std::string> words;
  for (const std::string& name : variables->filled(place)) {
    const auto facts = known.find(backend::identifier_of(name));
    if (facts == known.end() || !facts->second.is_read || facts->second.is_private) continue;
    std::shared_ptr<Program> probe;
    try {
      probe = probe_for(overload.program, name);
    } catch (const ConfigError&) {
      // The host cannot name it, as a function's `static`.
      continue;
    }
    const VariableAccess access(*probe, name, place, overload.mode != TuneMode::cached_only);
    const backend::ParameterType& type = access.type();
    const std::string bytes = access.read();
    words.push_back(bytes.size() == type.size
                        ? fmt::format("{}={}", name, spell_bytes(type.dtype, bytes))
                        : fmt::format("{}={}[{}]{}", name, spell_elements(type.dtype, type.size),
                                      bytes.size() / type.size,
                                      data != nullptr ? " data=" + data->save(bytes, ".bin") : ""));
  }
  return words;
}

}  // namespace hone::detail
