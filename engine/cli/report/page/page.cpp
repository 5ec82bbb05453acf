// Puts reports into a page, as data for the scripts beside this file, which draw them.
//
// No text of a user's is ever markup: it lies in JSON that has no `<`, and the scripts make text nodes of it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/cli/report/report.h"
#include "frontend/types/text.h"

namespace hone::cli {
namespace {

using detail::valid_utf8;

constexpr std::string_view style =
#include "page/style.css.inc"
    ;

constexpr std::string_view script =
#include "page/script.js.inc"
    ;

/// The policy has the browser refuse all requests, and any string that a script would turn into markup.
constexpr const char* frame = R"({}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'; require-trusted-types-for 'script'">
<link rel="icon" href="data:,">
<title>hone report</title>
<style>
{}</style>
</head>
<body>
<main><noscript>This report needs JavaScript to draw itself. It makes no requests.</noscript></main>
<script type="application/json" id="data">{}</script>
<script type="module">
{}</script>
</body>
</html>
)";

/// Turns reports into JSON that a browser reads without loss. Configs, resources and causes recur from launch
/// to launch, so each is an index into one pool.
class PageData {
 public:
  std::string encode(std::span<const Value> reports) && {
    Value launches = convert(Value::List(reports.begin(), reports.end()));
    const Value all = Value::Object{
        {"launches", std::move(launches)}, {"pool", std::move(pool_)}, {"version", HONE_VERSION}};
    std::string text;
    for (const char letter : all.to_json()) text += letter == '<' ? "\\u003c" : std::string_view(&letter, 1);
    return text;
  }

 private:
  Value convert(const Value& value) {
    switch (value.kind()) {
      case Value::Kind::string: return valid_utf8(value.as_string());
      case Value::Kind::floating: return std::isfinite(value.as_double()) ? value : Value();
      case Value::Kind::list: {
        Value::List list;
        for (const Value& item : value.as_list()) list.push_back(convert(item));
        return list;
      }
      case Value::Kind::object: {
        Value::Object object;
        for (const auto& [key, item] : value.as_object()) {
          // The page shows no types, and a parameter may be named like one of the keys below.
          if (key == "types") continue;
          // The second line has values of the tensors, and a page is passed around.
          if (key == "detail" && item.kind() == Value::Kind::string &&
              value.as_object().at("status") == to_string(Trial::Status::wrong_result)) {
            object[key] = index_of(valid_utf8(item.as_string().substr(0, item.as_string().find('\n'))));
            continue;
          }
          const bool recurs = key == "config" || key == "resources" || key == "detail";
          object[valid_utf8(key)] =
              recurs ? index_of(key == "config" ? spell_config(item) : convert(item)) : convert(item);
        }
        return object;
      }
      default: return value;
    }
  }

  /// As pairs of a name and the texts of its value. JavaScript has no 64-bit integers, and cannot tell 1
  /// from 1.0.
  static Value spell_config(const Value& config) {
    Value::List entries;
    for (const auto& [name, value] : config.as_object()) {
      const auto spell = [](const Value& item) { return Value(valid_utf8(to_string(item))); };
      Value::List items;
      if (value.kind() == Value::Kind::list)
        std::ranges::transform(value.as_list(), std::back_inserter(items), spell);
      entries.emplace_back(
          Value::List{valid_utf8(name), value.kind() == Value::Kind::list ? Value(items) : spell(value)});
    }
    return entries;
  }

  Value index_of(const Value& value) {
    const auto [entry, is_new] = indices_.try_emplace(value, pool_.size());
    if (is_new) pool_.push_back(value);
    return entry->second;
  }

  Value::List pool_;
  std::map<Value, std::size_t> indices_;
};

}  // namespace

std::string to_page(std::span<const Value> reports) {
  return fmt::format(frame, page_opening, style, PageData().encode(reports), script);
}

}  // namespace hone::cli
