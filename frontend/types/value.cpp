#include <fmt/format.h>
#include <hone/error.h>
#include <hone/value.h>

#include <bit>
#include <cmath>
#include <limits>

namespace hone {
namespace {

[[noreturn]] void refuse(const Value& value, std::string_view wanted) {
  throw ConfigError(fmt::format("{} is not {}", to_string(value), wanted));
}

template <class T, class Variant>
const T& get(const Value& value, const Variant& data, std::string_view wanted) {
  const T* const held = std::get_if<T>(&data);
  if (held == nullptr) refuse(value, wanted);
  return *held;
}

/// The odd number nearest to 2^64 over the golden ratio.
constexpr std::size_t golden = 0x9E3779B97F4A7C15;

std::size_t mix(std::size_t hash, std::size_t word) { return std::rotl((hash ^ word) * golden, 29); }

/// Tells the two zeros apart, and puts NaN last.
std::strong_ordering compare(double left, double right) {
  if (std::isnan(left) || std::isnan(right)) return std::isnan(left) <=> std::isnan(right);
  if (left == right) return std::signbit(right) <=> std::signbit(left);
  return left < right ? std::strong_ordering::less : std::strong_ordering::greater;
}

}  // namespace

Value::Value(double value) : data_(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value) {}

bool Value::as_bool() const { return get<bool>(*this, data_, "true or false"); }
const std::string& Value::as_string() const { return get<std::string>(*this, data_, "a string"); }
const Value::List& Value::as_list() const { return get<List>(*this, data_, "a list"); }
const Value::Object& Value::as_object() const { return get<Object>(*this, data_, "an object"); }

std::int64_t Value::as_int() const {
  return get<std::int64_t>(*this, data_,
                           kind() == Kind::big_integer ? "an integer below 2^63" : "an integer");
}

std::uint64_t Value::as_unsigned() const {
  if (kind() == Kind::integer && as_int() >= 0) return static_cast<std::uint64_t>(as_int());
  return get<std::uint64_t>(*this, data_, "an integer from 0 up");
}

double Value::as_double() const {
  if (kind() == Kind::integer) return static_cast<double>(as_int());
  if (kind() == Kind::big_integer) return static_cast<double>(as_unsigned());
  return get<double>(*this, data_, "a number");
}

bool Value::operator==(const Value& other) const { return std::is_eq(*this <=> other); }

std::strong_ordering Value::operator<=>(const Value& other) const {
  if (kind() != other.kind()) return kind() <=> other.kind();
  switch (kind()) {
    case Kind::null: break;
    case Kind::boolean: return as_bool() <=> other.as_bool();
    case Kind::integer: return as_int() <=> other.as_int();
    case Kind::big_integer: return as_unsigned() <=> other.as_unsigned();
    case Kind::floating: return compare(as_double(), other.as_double());
    case Kind::string: return as_string() <=> other.as_string();
    case Kind::list: return as_list() <=> other.as_list();
    case Kind::object: return as_object() <=> other.as_object();
  }
  return std::strong_ordering::equal;
}

std::size_t Value::hash() const {
  const std::hash<std::string> hash_text;
  std::size_t hash = mix(golden, data_.index());
  switch (kind()) {
    case Kind::null: break;
    case Kind::boolean: return mix(hash, as_bool() ? 1 : 0);
    case Kind::integer: return mix(hash, static_cast<std::size_t>(as_int()));
    case Kind::big_integer: return mix(hash, as_unsigned());
    case Kind::floating: return mix(hash, std::bit_cast<std::uint64_t>(as_double()));
    case Kind::string: return mix(hash, hash_text(as_string()));
    case Kind::list:
      for (const Value& item : as_list()) hash = mix(hash, item.hash());
      break;
    case Kind::object:
      for (const auto& [name, item] : as_object()) hash = mix(mix(hash, hash_text(name)), item.hash());
      break;
  }
  return hash;
}

}  // namespace hone
