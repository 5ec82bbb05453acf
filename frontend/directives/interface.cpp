#include "frontend/directives/interface.h"

#include "frontend/directives/load.h"

namespace hone::frontend {
namespace {

using detail::Slot;

class SlotReader {
 public:
  SlotReader(const Definition& definition, SourceFile file)
      : definition_(definition),
        directives_(read_directives(definition.declaration, definition.host)),
        classes_(read_classes(file, definition)) {}

  bool has(Directive::Kind kind, std::string_view subject = {}) const {
    return std::ranges::any_of(
        directives_, [&](const Directive& one) { return one.kind == kind && one.subject == subject; });
  }

  Slot read_parameter(std::size_t index) {
    const Parameter& parameter = definition_.declaration.parameters[index];
    if (index >= definition_.kernel_parameters) return read_param(parameter.name);
    Classes::Type type = declared_type(*classes_, parameter);
    std::erase_if(type.tokens, [](const Token& token) { return token == "..."; });
    // Only the parameter itself tells of `const T x[]` and of a `hone::Tiled`.
    if (!parameter.tiled.empty() || type.rank > 0) type = {tokenize("void*")};
    type.constness |= parameter.points_to_const ? 1 : 0;
    slots_left_ = max_slots;
    Slot slot = read(parameter.name, type, 0);
    if (slot.kind == Slot::Kind::unknown && definition_.takes_number(index)) slot.kind = Slot::Kind::number;
    if (parameter.is_pack) slot = list_of(std::move(slot));
    slot.name = parameter.name;
    slot.has_default = !parameter.default_value.empty();
    slot.is_pack = parameter.is_pack;
    return slot;
  }

 private:
  /// A struct may point to itself, and structs of structs may have any number of fields. What is left out is
  /// of an unknown kind.
  static constexpr int max_depth = 8;
  static constexpr int max_slots = 4096;

  static Slot list_of(Slot item) {
    Slot list{.kind = Slot::Kind::list, .is_written = item.is_written};
    list.members.push_back(std::move(item));
    return list;
  }

  /// The items of a list have the list's own `path`, as they have its directives.
  Slot read(const std::string& path, const Classes::Type& type, int depth) {
    using enum Directive::Kind;
    const bool is_const = (type.is_pointer() && (type.constness & 1) != 0) || has(texture, path);
    Slot slot{.is_written = !is_const && !has(readonly, path), .is_output = has(output, path)};
    if (depth > max_depth || --slots_left_ < 0) return slot;

    const std::string spelling = spell(type.tokens);
    Classes::Type element = type.element();
    // An alias may hide the second `*`.
    if (!element.is_pointer() && element.rank == 0 && !element.tokens.empty()) {
      const Classes::Type resolved = classes_->resolve(element.tokens);
      if (resolved.is_pointer()) element = resolved;
    }
    if (has(texture, path) || has(surface, path) || has(tensor_map, path) || has(view, path)) {
      slot.kind = Slot::Kind::tensor;
    } else if (type.is_pointer() && !element.is_pointer()) {
      slot.kind = Slot::Kind::tensor;
      // Only a parameter, since a struct that points to itself has fields to any depth.
      if (depth == 0) slot.members = read_fields(path, element, depth);
    } else if (!element.tokens.empty()) {
      Slot list = list_of(read(path, element, depth + 1));
      // A tensor may stand for the whole table.
      list.is_written = slot.is_written;
      return list;
    } else if (const std::optional<DType> dtype = number_type(spelling)) {
      slot.kind = Slot::Kind::number;
      slot.dtype = *dtype;
    } else if (spelling == "dim3" || size_of_spelling(spelling)) {
      const bool has_floats = spelling.starts_with("float") || spelling.starts_with("double");
      return list_of({.kind = Slot::Kind::number, .dtype = has_floats ? DType::f64 : DType::i64});
    } else if (!classes_->field_names(type).empty()) {
      slot.kind = Slot::Kind::fields;
      slot.members = read_fields(path, type, depth);
    }
    return slot;
  }

  static std::optional<DType> number_type(const std::string& spelling) {
    const std::optional<DType> dtype = dtype_of_spelling(spelling);
    return dtype || !spelling.ends_with(">") ? dtype : complex_of_spelling(spelling);
  }

  std::vector<Slot> read_fields(const std::string& path, const Classes::Type& type, int depth) {
    std::vector<Slot> fields;
    for (const std::string& name : classes_->field_names(type)) {
      const std::string own = fmt::format("{}.{}", path, name);
      if (has(Directive::Kind::arg, own) || has(Directive::Kind::scratch, own)) continue;
      // Of several classes of one name, only the compiler knows which is meant.
      const std::vector<Classes::Member> found = classes_->find(type, name);
      const auto agrees = [&](const Classes::Member& one) {
        return spell(one.type.tokens) == spell(found[0].type.tokens) && one.type.rank == found[0].type.rank &&
               one.type.constness == found[0].type.constness;
      };
      Slot& field = fields.emplace_back(
          read(own, std::ranges::all_of(found, agrees) ? found[0].type : Classes::Type(), depth + 1));
      field.name = name;
      field.has_default =
          std::ranges::all_of(found, [](const Classes::Member& one) { return one.initializer.has_value(); });
    }
    return fields;
  }

  /// Only directives see it, so they must tell what it is.
  Slot read_param(const std::string& name) const {
    const auto reads_as_tensor = [&](const Expression& node) {
      return node.name == name && node.op >= Op::size && node.op <= Op::item_size;
    };
    const auto fills_array = [&](const Directive& global) {
      if (global.complement != name) return false;
      const std::vector<Token> tokens = tokenize(definition_.file.text);
      const auto is_indexed = [&](const Token& variable, const Token& next) {
        return global.subject == variable.text && next == "[";
      };
      return std::ranges::adjacent_find(tokens, is_indexed) != tokens.end();
    };
    const bool is_tensor = std::ranges::any_of(definition_.globals, fills_array) ||
                           std::ranges::any_of(definition_.expressions(), [&](const Expression* expression) {
                             return expression->any(reads_as_tensor);
                           });
    return {.name = name, .kind = is_tensor ? Slot::Kind::tensor : Slot::Kind::unknown, .is_written = false};
  }

  const Definition& definition_;
  const std::vector<Directive> directives_;
  const std::shared_ptr<const Classes> classes_;
  int slots_left_ = 0;
};

}  // namespace

detail::Interface interface_of(const Definition& definition) {
  SlotReader reader(definition, definition.file);
  detail::Interface interface;
  for (const std::size_t index : definition.passed)
    interface.parameters.push_back(reader.read_parameter(index));
  for (const Directive& option : definition.options)
    interface.options.emplace_back(option.subject, option.values.at(0).value);

  using enum Directive::Kind;
  if (!reader.has(grid) && !reader.has(tiles)) interface.open_geometry.emplace_back("grid");
  if (!reader.has(block) && !reader.has(tiles) && definition.find_name("num_warps") == nullptr)
    interface.open_geometry.emplace_back("block");
  if (!reader.has(shared)) interface.open_geometry.emplace_back("shared");

  for (const auto& [name, facts] : definition.file.findings.variables) {
    if (facts.is_written && !facts.is_private && !reader.has(global, name))
      interface.written_variables.push_back(name);
  }
  return interface;
}

}  // namespace hone::frontend
