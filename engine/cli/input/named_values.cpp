#include "engine/cli/input/named_values.h"

#include <fmt/ranges.h>

#include <numeric>

#include "engine/cli/input/npy.h"
#include "engine/cli/input/usage_error.h"
#include "frontend/expressions/parser.h"
#include "frontend/source/lexer.h"

namespace hone::cli {
namespace {

using frontend::Expression;
using frontend::Op;

/// Writes the values of expressions into the words, in the order in which they read each other.
class Evaluator {
 public:
  Evaluator(const std::vector<std::string>& words, std::filesystem::path folder)
      : folder_(std::move(folder)) {
    for (const std::string& word : words) {
      Assignment assignment = parse_assignment(word, "NAME=VALUE");
      if (!texts_.emplace(assignment.name, std::move(assignment.value)).second)
        refuse_repeated(assignment.name);
      names_.push_back(std::move(assignment.name));
    }
  }

  NamedValues evaluate() {
    for (const std::string& name : names_) resolve(name);
    for (const std::string& name : names_) {
      const std::string& text = texts_.at(name);
      const std::size_t data = text.find(" data=");
      result_.label += fmt::format("{}{}={}{}", result_.label.empty() ? "" : " ", name, text.substr(0, data),
                                   data == std::string::npos ? "" : " data");
      note_order(name, values_.at(name));
    }
    return std::move(result_);
  }

 private:
  /// An expression reads what no word gives, so the value was probably meant as something else.
  struct Unknown {
    std::string name;
  };

  void note_order(const std::string& name, const ArgumentValue& value) {
    const auto* const list = std::get_if<Tuple>(&value);
    if (list == nullptr || list->items.empty()) {
      result_.emplace(name, value);
      return result_.order.push_back(name);
    }
    for (std::size_t i = 0; i < list->items.size(); ++i) {
      const std::string item = fmt::format("{}[{}]", name, i);
      note_order(item, values_.at(item));
    }
  }

  void store(const std::string& name, ArgumentValue value) {
    if (auto* const file = std::get_if<FileTensor>(&value)) file->path = folder_ / file->path;
    if (auto* const tensor = std::get_if<TensorValue>(&value); tensor != nullptr && !tensor->data.empty())
      tensor->data = folder_ / tensor->data;
    if (const auto* const list = std::get_if<Tuple>(&value)) {
      for (std::size_t i = 0; i < list->items.size(); ++i) {
        const std::string item = fmt::format("{}[{}]", name, i);
        if (texts_.contains(item))
          throw UsageError(fmt::format("'{}' is given both whole and as '{}'; remove one", name, item));
        store(item, parse_argument({item, list->items[i]}));
      }
    }
    values_.emplace(name, std::move(value));
  }

  void resolve(const std::string& name) {
    if (values_.contains(name)) return;
    constexpr std::size_t max_depth = 64;
    if (std::ranges::count(open_, name) != 0 || open_.size() == max_depth)
      throw UsageError(fmt::format("the values of {} depend on themselves", fmt::join(open_, ", ")));
    open_.push_back(name);
    std::string& text = texts_.at(name);
    ArgumentValue value;
    try {
      value = parse_argument({name, text});
    } catch (const UsageError& plain) {
      text = with_values(name, text, plain);
      value = parse_argument({name, text});
    }
    open_.pop_back();
    store(name, std::move(value));
  }

  /// `plain` says why the text is no value as it stands.
  std::string with_values(const std::string& name, const std::string& text, const UsageError& plain) {
    std::string result;
    try {
      result = substituted(text);
    } catch (const Unknown& unknown) {
      throw UsageError(fmt::format("{}. No value is named '{}' either", plain.what(), unknown.name));
    } catch (const SourceError&) {
      throw plain;
    } catch (const ArgumentError& error) {
      throw UsageError(fmt::format("{}={}: {}", name, text, error.what()));
    }
    if (result == text) throw plain;
    return result;
  }

  std::string substituted(const std::string& text) {
    const std::size_t open = text.find('[');
    if (open != std::string::npos && is_element_type(std::string_view(text).substr(0, open))) {
      const std::string shaped = with_list_at(text, open);
      const std::size_t strides = shaped.substr(0, shaped.find(" data=")).find("strides=(");
      return strides == std::string::npos ? shaped : with_list_at(shaped, shaped.find('(', strides));
    }
    const std::vector<frontend::Token> tokens = frontend::tokenize(text);
    if (text.starts_with('(') && frontend::find_closing(tokens, 0) + 1 == tokens.size())
      return with_list_at(text, 0);
    // What is wrong with one number has been said.
    if (tokens.size() <= 2 && (tokens.empty() || !tokens.back().is_identifier())) return text;
    const Shape numbers = numbers_of(text);
    return numbers.size() == 1 ? std::to_string(numbers[0]) : text;
  }

  /// With the values of the expressions in the brackets that open at `open`.
  std::string with_list_at(const std::string& text, std::size_t open) {
    const std::vector<frontend::Token> tokens = frontend::tokenize(std::string_view(text).substr(open));
    const std::size_t closing = frontend::find_closing(tokens, 0);
    if (closing == tokens.size()) return text;
    const std::string inside = text.substr(open + 1, tokens[closing].begin - 1);
    if (inside.find_first_not_of("0123456789?, ") == std::string::npos) return text;
    return fmt::format("{}{}{}", text.substr(0, open + 1), fmt::join(numbers_of(inside), ","),
                       text.substr(open + tokens[closing].begin));
  }

  Shape numbers_of(const std::string& text) {
    const std::vector<frontend::Token> tokens = frontend::tokenize(text);
    const auto origin = std::make_shared<const frontend::Origin>(frontend::Origin{{"the expression"}, text});
    Shape numbers;
    for (const Expression& expression : frontend::parse_expressions(tokens, origin)) {
      constexpr std::string_view whole_shape = ".shape";
      if (expression.op == Op::name && expression.name.ends_with(whole_shape)) {
        const Shape& shape = shape_of(expression.name.substr(0, expression.name.size() - whole_shape.size()));
        numbers.insert(numbers.end(), shape.begin(), shape.end());
        continue;
      }
      const Expression bound = frontend::substitute(expression, [&](const Expression& node) {
        return std::optional(frontend::make_constant({read_whole(node)}, origin));
      });
      if (bound.any([](const Expression& node) { return node.op == Op::literal; }))
        throw ArgumentError("an expression computes on integers only");
      numbers.push_back(frontend::evaluate(bound, {}));
    }
    return numbers;
  }

  const ArgumentValue& value_of(const std::string& name) {
    if (texts_.contains(name)) resolve(name);
    if (!values_.contains(name)) throw Unknown{name};
    result_.read.insert(name);
    return values_.at(name);
  }

  const Shape& shape_of(const std::string& name) {
    const ArgumentValue& value = value_of(name);
    if (const auto* const tensor = std::get_if<TensorValue>(&value)) return tensor->shape;
    const auto* const file = std::get_if<FileTensor>(&value);
    if (file == nullptr) throw ArgumentError(fmt::format("'{}' is no tensor", name));
    if (!file_shapes_.contains(name)) file_shapes_[name] = read_npy(file->path, file->dtype).shape;
    return file_shapes_[name];
  }

  /// An integer, or a list of them, from which the expression then takes one.
  Value read_whole(const Expression& node) {
    const auto* const list = node.op == Op::name ? std::get_if<Tuple>(&value_of(node.name)) : nullptr;
    if (list == nullptr) return read(node);
    Value::List items;
    for (std::size_t i = 0; i < list->items.size(); ++i)
      items.emplace_back(read({.op = Op::name, .name = fmt::format("{}[{}]", node.name, i)}));
    return items;
  }

  std::int64_t read(const Expression& node) {
    // A struct may have a field named `size`.
    if (const std::string path = frontend::path_of(node); node.op == Op::name || texts_.contains(path)) {
      const ArgumentValue& value = value_of(path);
      if (const auto* const integer = std::get_if<std::int64_t>(&value)) return *integer;
      if (const auto* const flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
      if (const auto* const typed = std::get_if<TypedNumber>(&value);
          typed != nullptr && is_integer(typed->dtype))
        return static_cast<std::int64_t>(typed->bits);
      throw ArgumentError(
          fmt::format("'{0}' is no integer. Of a tensor, read {0}.size or {0}.shape[i]; 'f32[{0}.shape]' is "
                      "another of its shape, and 'f32[{0}.shape] in={0}' is the same one",
                      path));
    }
    if (node.op != Op::size && node.op != Op::shape && node.op != Op::stride)
      throw ArgumentError(
          "an expression here reads only integers, and the size, shape and strides of tensors");
    const Shape& shape = shape_of(node.name);
    const auto product_from = [&](std::int64_t axis) {
      return std::reduce(shape.begin() + axis, shape.end(), std::int64_t{1}, std::multiplies());
    };
    if (node.op == Op::size) return product_from(0);
    const std::int64_t given = frontend::evaluate(node.operands[0], {});
    const std::int64_t axis = given < 0 ? given + std::ssize(shape) : given;
    if (axis < 0 || axis >= std::ssize(shape))
      throw ArgumentError(
          fmt::format("'{}' has {} dimensions, and none is number {}", node.name, shape.size(), given));
    if (node.op == Op::shape) return shape[axis];
    const auto* const tensor = std::get_if<TensorValue>(&value_of(node.name));
    return tensor != nullptr && !tensor->strides.empty() ? tensor->strides[axis] : product_from(axis + 1);
  }

  const std::filesystem::path folder_;
  std::vector<std::string> names_;
  std::map<std::string, std::string> texts_;
  /// Of lists both whole and by item.
  std::map<std::string, ArgumentValue> values_;
  std::map<std::string, Shape> file_shapes_;
  /// Those that are being resolved.
  std::vector<std::string> open_;
  NamedValues result_;
};

}  // namespace

NamedValues parse_named_values(const std::vector<std::string>& words, const std::filesystem::path& folder) {
  return Evaluator(words, folder).evaluate();
}

void refuse_repeated(const std::string& name) {
  throw UsageError(
      fmt::format("'{}' is given twice; remove one, or if the shell has expanded braces, quote them", name));
}

}  // namespace hone::cli
