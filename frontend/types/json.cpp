// Values as JSON text. The only file that includes nlohmann-json.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hone/error.h>
#include <hone/value.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <nlohmann/json.hpp>

#include "frontend/types/text.h"

namespace hone {
namespace {

using Json = nlohmann::json;

/// Copying, comparing and destroying a Value all recurse; this keeps them far from a small stack's end.
constexpr std::size_t max_depth = 128;

void check_depth(std::size_t depth) {
  if (depth > max_depth) throw ConfigError(fmt::format("lists and objects nest at most {} deep", max_depth));
}

/// Past the string or comment that starts at `at`; else past that character.
std::size_t skip(std::string_view text, std::size_t at) {
  const auto past = [&](std::string_view end) {
    return std::min(text.find(end, at + 2), text.size()) + end.size();
  };
  if (text.substr(at).starts_with("//")) return past("\n");
  if (text.substr(at).starts_with("/*")) return past("*/");
  if (text[at] != '"') return at + 1;
  for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
  return at + 1;
}

/// The parser knows only finite numbers, so it is shown `null` for each of the others.
struct FiniteText {
  explicit FiniteText(std::string_view given) {
    const std::pair<std::string_view, Value> words[] = {
        {"null", nullptr}, {"NaN", std::nan("")}, {"Infinity", HUGE_VAL}, {"-Infinity", -HUGE_VAL}};
    for (std::size_t at = 0; at < given.size();) {
      const auto* word = std::ranges::find_if(
          words, [&](const auto& one) { return given.substr(at).starts_with(one.first); });
      const bool is_word = word != std::end(words);
      const std::size_t end = is_word ? at + word->first.size() : skip(given, at);
      text += is_word ? "null" : given.substr(at, end - at);
      if (is_word) nulls.push_back(word->second);
      at = end;
    }
  }

  std::string text;
  /// What each `null` of the text stands for.
  std::deque<Value> nulls;
};

/// Builds a Value from the parser's events. The library's own tree would keep the last of two
/// equal keys, and round a long integer to a float, both without a word.
class Builder final : public nlohmann::json_sax<Json> {
 public:
  explicit Builder(std::deque<Value> nulls) : nulls_(std::move(nulls)) {}
  Value take() { return std::move(result_); }

  bool null() override {
    add(nulls_.at(0));
    nulls_.pop_front();
    return true;
  }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override { return add(value); }
  bool string(std::string& text) override { return add(std::move(text)); }
  bool binary(Json::binary_t&) override { return false; }

  bool number_float(double value, const std::string& text) override {
    if (text.find_first_not_of("-0123456789") == std::string::npos) {
      throw ConfigError(fmt::format("the integer {} does not fit in 64 bits", text));
    }
    return add(value);
  }

  bool start_array(std::size_t) override { return open(false); }
  bool start_object(std::size_t) override { return open(true); }
  bool end_array() override { return add(close().items); }
  bool end_object() override { return add(close().members); }

  bool key(std::string& name) override {
    if (open_.back().members.contains(name)) {
      throw ConfigError(fmt::format("the key \"{}\" appears twice; remove one", name));
    }
    open_.back().key = std::move(name);
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
    // Drops the library's prefix, such as "[json.exception.parse_error.101] ".
    const std::string_view message = error.what();
    throw ConfigError(fmt::format("bad JSON: {}", message.substr(message.find(' ') + 1)));
  }

 private:
  struct Container {
    bool is_object;
    Value::List items;
    Value::Object members;
    std::string key;
  };

  bool open(bool is_object) {
    open_.push_back({is_object});
    check_depth(open_.size());
    return true;
  }

  Container close() {
    Container container = std::move(open_.back());
    open_.pop_back();
    return container;
  }

  bool add(Value value) {
    if (open_.empty()) {
      result_ = std::move(value);
    } else if (Container& parent = open_.back(); parent.is_object) {
      parent.members.emplace(std::move(parent.key), std::move(value));
    } else {
      parent.items.push_back(std::move(value));
    }
    return true;
  }

  std::deque<Value> nulls_;
  std::vector<Container> open_;
  Value result_;
};

std::string quote(const std::string& text) {
  try {
    return Json(text).dump();
  } catch (const Json::type_error&) {
    throw ConfigError(fmt::format("the string {} is not UTF-8",
                                  Json(text).dump(-1, ' ', false, Json::error_handler_t::replace)));
  }
}

/// `gap` follows each comma and colon.
std::string print(const Value& value, std::string_view gap, std::size_t depth = 1) {
  std::vector<std::string> parts;
  switch (value.kind()) {
    case Value::Kind::null: break;
    case Value::Kind::boolean: return value.as_bool() ? "true" : "false";
    case Value::Kind::integer: return std::to_string(value.as_int());
    case Value::Kind::big_integer: return std::to_string(value.as_unsigned());
    case Value::Kind::string: return quote(value.as_string());
    case Value::Kind::floating: {
      if (std::isnan(value.as_double())) return "NaN";
      if (std::isinf(value.as_double())) return value.as_double() < 0 ? "-Infinity" : "Infinity";
      const std::string text = fmt::format("{}", value.as_double());
      return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
    }
    case Value::Kind::list:
      check_depth(depth);
      for (const Value& item : value.as_list()) parts.push_back(print(item, gap, depth + 1));
      return fmt::format("[{}]", fmt::join(parts, fmt::format(",{}", gap)));
    case Value::Kind::object:
      check_depth(depth);
      for (const auto& [name, item] : value.as_object()) {
        parts.push_back(fmt::format("{}:{}{}", quote(name), gap, print(item, gap, depth + 1)));
      }
      return fmt::format("{{{}}}", fmt::join(parts, fmt::format(",{}", gap)));
  }
  return "null";
}

}  // namespace

Value Value::from_json(std::string_view text) {
  const detail::Text read = detail::read_text(text);
  if (!read.problem.empty()) throw ConfigError("bad JSON: " + read.problem);
  FiniteText finite(read.content);
  Builder builder(std::move(finite.nulls));
  Json::sax_parse(finite.text, &builder, Json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
  return builder.take();
}

std::string Value::to_json() const { return print(*this, ""); }

std::string to_string(const Value& value) { return print(value, " "); }

}  // namespace hone
