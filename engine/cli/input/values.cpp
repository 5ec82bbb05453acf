#include "engine/cli/input/values.h"

#include <fmt/format.h>
#include <hone/error.h>
#include <hone/tensor.h>

#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "engine/cli/input/scanner.h"
#include "engine/cli/input/usage_error.h"
#include "frontend/types/home.h"

namespace hone::cli {
namespace {

constexpr const char* option_forms =
    "an option is a number, true, false, null, a list such as [1, 0], a \"string\" or a C++ name";

/// Decimal, hexadecimal or binary. C++'s digit separators and suffixes are allowed, as in a directive.
std::optional<ArgumentValue> parse_integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  std::string digits(text.substr(0, text.find_last_not_of("uUlL") + 1));
  std::erase(digits, '\'');
  const int marker = digits.starts_with('0') ? std::tolower(static_cast<unsigned char>(digits[1])) : 0;
  const int base = marker == 'x' ? 16 : marker == 'b' ? 2 : 10;
  const char* const last = digits.data() + digits.size();
  std::uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.data() + (base == 10 ? 0 : 2), last, magnitude, base);
  if (end != last || error == std::errc::invalid_argument) return std::nullopt;
  if (std::isdigit(marker) != 0 && magnitude > 7)
    throw Error("it could be octal or decimal; drop the leading zeros");
  if (error != std::errc() || (negative && magnitude > std::uint64_t{1} << 63)) {
    throw Error("an integer is from -2^63 to 2^64 - 1; for a float, add a decimal point");
  }
  if (!negative && magnitude > INT64_MAX) return magnitude;
  return static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude);
}

std::optional<ArgumentValue> parse_float(const std::string& text) {
  if (text.empty() || std::isspace(static_cast<unsigned char>(text.front())) != 0) return std::nullopt;
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(text.c_str(), &end);
  // C++ marks a float with an f. It changes nothing here.
  const std::string_view suffix = end;
  const bool marked = (suffix == "f" || suffix == "F") && text.find_first_of(".eE") != std::string::npos;
  if (end == text.c_str() || !(suffix.empty() || marked)) return std::nullopt;
  if (errno == ERANGE && std::isinf(value)) throw Error("the number is too large for f64");
  return value;
}

std::optional<ArgumentValue> parse_scalar(std::string_view text) {
  if (text == "null") return nullptr;
  if (text == "true" || text == "false") return text == "true";
  if (std::optional<ArgumentValue> integer = parse_integer(text)) return integer;
  return parse_float(std::string(text));
}

DType dtype_named(std::string_view name) {
  if (const std::optional<DType> dtype = parse_dtype(name)) return *dtype;
  std::string names;
  for (auto number = static_cast<int>(DType::boolean); number <= static_cast<int>(DType::c128); ++number) {
    names += fmt::format(" {}", to_string(static_cast<DType>(number)));
  }
  throw Error(fmt::format("'{}' is not a dtype; there are{}", name, names));
}

/// The 12 of `bytes12`; else 0.
std::uint16_t struct_size_of(std::string_view name) {
  constexpr std::string_view prefix = "bytes";
  std::uint16_t size = 0;
  if (!name.starts_with(prefix)) return 0;
  return std::from_chars(name.begin() + prefix.size(), name.end(), size).ptr == name.end() ? size : 0;
}

std::int64_t take_integer(Scanner& scanner, const char* form) {
  const std::optional<ArgumentValue> number = parse_integer(scanner.take_until(",]) "));
  const auto* const integer = number ? std::get_if<std::int64_t>(&*number) : nullptr;
  if (integer == nullptr) throw Error(form);
  return *integer;
}

/// Takes `closing` too.
Shape take_integers(Scanner& scanner, std::string_view closing, const char* form) {
  Shape numbers;
  do {
    if (scanner.rest().starts_with(closing)) break;
    numbers.push_back(take_integer(scanner, form));
  } while (scanner.take(","));
  if (!scanner.take(closing)) throw Error(form);
  return numbers;
}

void read_layout(TensorValue& tensor, Scanner& scanner) {
  constexpr const char* form =
      "a tensor such as f32[1024,64] may be followed only by strides=(64,1), in=NAME, offset=BYTES, pointer, "
      "void, "
      "const, checked and data=FILE";
  while (!scanner.rest().empty()) {
    if (scanner.take("strides=(")) {
      tensor.strides = take_integers(scanner, ")", form);
      if (tensor.strides.size() != tensor.shape.size()) throw Error("it needs one stride for each dimension");
    } else if (scanner.take("in=")) {
      tensor.memory = scanner.take_until(" ");
    } else if (scanner.take("offset=")) {
      const std::int64_t offset = take_integer(scanner, form);
      if (offset < 0) throw Error("an offset is that of the lowest element, and cannot be negative");
      tensor.offset = static_cast<std::size_t>(offset);
    } else if (scanner.take("data=")) {
      tensor.data = detail::expand_home(scanner.advance(std::string_view::npos));
    } else if (const std::string_view word = scanner.take_until(" "); word == "pointer" || word == "void") {
      tensor.passing = word == "void" ? TensorValue::Passing::void_pointer : TensorValue::Passing::pointer;
    } else if (word == "const" || word == "checked") {
      (word == "const" ? tensor.is_const : tensor.is_checked) = true;
    } else {
      throw Error(form);
    }
  }
}

TensorValue read_tensor(std::string_view elements, Scanner& scanner) {
  constexpr const char* form = "a random tensor is a dtype and integers from 0 up, such as f32[1024,64]";
  const std::size_t struct_size = struct_size_of(elements);
  TensorValue tensor{.dtype = struct_size != 0 ? DType::opaque : dtype_named(elements),
                     .struct_size = struct_size,
                     .is_unsized = scanner.take("?]")};
  tensor.shape = tensor.is_unsized ? Shape{1} : take_integers(scanner, "]", form);
  if (std::ranges::any_of(tensor.shape, [](std::int64_t dimension) { return dimension < 0; }))
    throw Error(form);
  if (tensor.shape.size() > max_rank)
    throw Error(fmt::format("a tensor has at most {} dimensions", max_rank));
  read_layout(tensor, scanner);
  if (tensor.is_unsized && tensor.passing == TensorValue::Passing::tensor)
    throw Error("only a pointer can have the size ?");
  tensor.span();
  return tensor;
}

/// `1.5-2j` or `2j`, as Python writes them.
std::optional<ArgumentValue> parse_complex(std::string_view text) {
  if (!text.ends_with('j')) return std::nullopt;
  text.remove_suffix(1);
  for (std::size_t split = 0; split < text.size(); ++split) {
    if (split > 0 && text[split] != '+' && text[split] != '-') continue;
    const auto real = parse_float(split == 0 ? "0" : std::string(text.substr(0, split)));
    const auto imaginary = parse_float(std::string(text.substr(split)));
    if (real && imaginary) return std::complex(std::get<double>(*real), std::get<double>(*imaginary));
  }
  return std::nullopt;
}

ObjectValue read_object(std::string_view digits, bool is_checked) {
  ObjectValue object{DType::opaque, std::string(digits.size() / 2, '\0'), is_checked};
  bool is_valid = !digits.empty() && digits.size() % 2 == 0 && object.bytes.size() <= UINT16_MAX;
  for (std::size_t i = 0; is_valid && i < object.bytes.size(); ++i) {
    unsigned char byte = 0;
    const char* const pair = digits.data() + 2 * i;
    is_valid = std::from_chars(pair, pair + 2, byte, 16).ptr == pair + 2;
    object.bytes[i] = static_cast<char>(byte);
  }
  if (!is_valid)
    throw Error("a struct has two hexadecimal digits for each of its 1 to 65,535 bytes, as in bytes(01ff)");
  return object;
}

ArgumentValue read_typed(DType dtype, const std::string& text) {
  const std::string problem = fmt::format("{} is no {}", text, to_string(dtype));
  if (is_complex(dtype)) {
    const std::optional<ArgumentValue> number = parse_complex(text);
    if (!number) throw Error(problem);
    if (dtype == DType::c128) return *number;
    const std::complex<float> narrow(std::get<std::complex<double>>(*number));
    return ObjectValue{dtype, std::string(reinterpret_cast<const char*>(&narrow), sizeof narrow)};
  }
  const std::optional<ArgumentValue> number = is_floating(dtype) ? parse_float(text) : parse_integer(text);
  if (!number || dtype == DType::boolean) throw Error(problem);
  if (is_floating(dtype)) return TypedNumber{dtype, detail::encode_float(dtype, std::get<double>(*number))};
  const auto* const small = std::get_if<std::int64_t>(&*number);
  const std::uint64_t bits =
      small != nullptr ? static_cast<std::uint64_t>(*small) : std::get<std::uint64_t>(*number);
  const std::size_t width = 8 * size_of(dtype);
  const bool fits = is_signed_integer(dtype)
                        ? small != nullptr && (*small < 0 ? ~bits : bits) >> (width - 1) == 0
                        : (small == nullptr || *small >= 0) && bits >> (width - 1) <= 1;
  if (!fits) throw Error(problem);
  return TypedNumber{dtype, bits};
}

/// `f32(2.5)` or `bytes(01ff)`.
std::optional<ArgumentValue> parse_call(std::string_view text) {
  Scanner scanner(text);
  const std::string_view name = scanner.take_until("(");
  const std::optional<DType> dtype = parse_dtype(name);
  if ((!dtype && name != "bytes") || !scanner.take("(")) return std::nullopt;
  const std::string inside(scanner.take_until(")"));
  const bool is_closed = scanner.take(")");
  const bool is_checked = !dtype && scanner.take("checked");
  if (!is_closed || !scanner.rest().empty()) return std::nullopt;
  return dtype ? read_typed(*dtype, inside) : read_object(inside, is_checked);
}

std::string_view take_item(Scanner& scanner);
ArgumentValue read_argument(std::string_view text);

Tuple read_tuple(std::string_view inside) {
  constexpr std::ptrdiff_t max_tuples = 256;
  if (std::ranges::count(inside, '(') > max_tuples) throw Error("it has too many parentheses");
  Tuple tuple;
  Scanner scanner(inside);
  while (!scanner.rest().empty()) {
    read_argument(tuple.items.emplace_back(take_item(scanner)));
    if (!scanner.take(",") && !scanner.rest().empty()) throw Error("a list has commas between its items");
  }
  return tuple;
}

ArgumentValue read_argument(std::string_view text) {
  if (std::optional<ArgumentValue> scalar = parse_scalar(text)) return *scalar;
  if (std::optional<ArgumentValue> number = parse_complex(text)) return *number;
  if (std::optional<ArgumentValue> value = parse_call(text)) return *value;
  if (text == "default") return Omitted();
  if (text == "{}") return Tuple{.has_fields = true};
  if (text.starts_with('(') && text.ends_with(')')) return read_tuple(text.substr(1, text.size() - 2));
  Scanner scanner(text);
  const std::string_view dtype = scanner.take_until("@[");
  if (scanner.take("@")) {
    const std::string_view path = scanner.advance(text.size());
    if (path.empty()) throw Error("a file's name must follow the @");
    return FileTensor{detail::expand_home(path),
                      dtype.empty() ? std::nullopt : std::optional(dtype_named(dtype))};
  }
  if (!dtype.empty() && scanner.take("[")) return read_tensor(dtype, scanner);
  if (text.ends_with(".npy")) throw Error(fmt::format("to read a file, write @{}", text));
  throw Error(
      "a value is a number, true, false, null, @file.npy, a random tensor such as f32[1024,64], or a list "
      "such as (2,3)");
}

/// Takes one item of an option's value: all up to a comma or `]` that no bracket or quote encloses.
std::string_view take_item(Scanner& scanner) {
  const std::string_view text = scanner.rest();
  int depth = 0;
  bool quoted = false;
  std::size_t end = 0;
  for (; end < text.size(); ++end) {
    const char letter = text[end];
    if (letter == '"') quoted = !quoted;
    if (quoted && letter == '\\') ++end;
    if (quoted) continue;
    if (depth == 0 && (letter == ',' || letter == ']')) break;
    if (letter == '<' || letter == '(' || letter == '[') ++depth;
    if (letter == '>' || letter == ')' || letter == ']') --depth;
  }
  if (depth != 0 || quoted) throw Error("its brackets or quotes do not match");
  const std::string_view item = scanner.advance(end);
  return item.substr(0, item.find_last_not_of(" \t") + 1);
}

Value read_item(std::string_view item) {
  if (item.starts_with('"')) return Value::from_json(item);
  if (const std::optional<ArgumentValue> scalar = parse_scalar(item)) {
    if (const auto* const flag = std::get_if<bool>(&*scalar)) return *flag;
    if (const auto* const integer = std::get_if<std::int64_t>(&*scalar)) return *integer;
    if (const auto* const big = std::get_if<std::uint64_t>(&*scalar)) return *big;
    if (const auto* const number = std::get_if<double>(&*scalar)) return *number;
    return nullptr;
  }
  const bool is_name = item.starts_with('_') || item.starts_with("::") ||
                       (!item.empty() && std::isalpha(static_cast<unsigned char>(item.front())) != 0);
  if (!is_name) throw Error(option_forms);
  return item;
}

Value read_option(Scanner& scanner, int depth) {
  if (!scanner.take("[")) return read_item(take_item(scanner));
  // Far more than a kernel can use, and far less than the stack can hold.
  constexpr int max_depth = 32;
  if (depth == max_depth) throw Error(fmt::format("lists nest at most {} deep", max_depth));
  Value::List list;
  do {
    if (scanner.rest().starts_with(']')) break;
    list.push_back(read_option(scanner, depth + 1));
  } while (scanner.take(","));
  if (!scanner.take("]")) throw Error("a list must end with ]");
  return list;
}

}  // namespace

TensorValue::Span TensorValue::span() const {
  constexpr const char* too_large = "the tensor is too large: it has 2^63 bytes or more";
  Shape with_bytes = shape;
  with_bytes.push_back(static_cast<std::int64_t>(item_size()));
  const std::optional<std::size_t> packed = count_bytes(DType::u8, with_bytes);
  if (!packed) throw Error(too_large);
  if (strides.empty() || *packed == 0) return {*packed};
  std::int64_t bytes = with_bytes.back(), origin = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::int64_t reach = 0;
    if (__builtin_mul_overflow((shape[axis] - 1) * with_bytes.back(), strides[axis], &reach) ||
        reach == INT64_MIN || __builtin_add_overflow(bytes, std::abs(reach), &bytes))
      throw Error(too_large);
    origin += std::max<std::int64_t>(-reach, 0);
  }
  return {static_cast<std::size_t>(bytes), static_cast<std::size_t>(origin)};
}

bool is_element_type(std::string_view name) { return parse_dtype(name) || struct_size_of(name) != 0; }

Assignment parse_assignment(std::string_view text, std::string_view form) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || equals == 0 || equals + 1 == text.size()) {
    throw UsageError(fmt::format("'{}' does not have the form {}", text, form));
  }
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

ArgumentValue parse_argument(const Assignment& assignment) {
  try {
    return read_argument(assignment.value);
  } catch (const Error& error) {
    throw UsageError(fmt::format("{}={}: {}", assignment.name, assignment.value, error.what()));
  }
}

Value parse_option(const Assignment& assignment) {
  try {
    Scanner scanner(assignment.value);
    Value value = read_option(scanner, 0);
    if (!scanner.rest().empty()) throw Error(option_forms);
    return value;
  } catch (const Error& error) {
    throw UsageError(fmt::format("--set {}={}: {}", assignment.name, assignment.value, error.what()));
  }
}

}  // namespace hone::cli
