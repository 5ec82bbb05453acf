// Typed Config fields as C++, in the types of <hone/config.cuh>.
#include <algorithm>

#include "frontend/specialize/generator.h"

namespace hone::frontend {
namespace {

struct ListField {
  std::string_view name;
  std::string_view item_type;
  /// What an index past the end gives.
  std::string_view fallback;
};

constexpr ListField list_fields[] = {
    {"loop_orders", "Order", "{}"},
    {"l2_groupings", "int", "1"},
    {"range_unroll_factors", "int", "0"},
    {"range_num_stages", "int", "0"},
    {"reduction_loops", "Optional<int>", "{}"},
    {"flatten_loops", "bool", "false"},
    {"static_ranges", "bool", "false"},
    {"range_warp_specializes", "Optional<bool>", "{}"},
    {"range_multi_buffers", "Optional<bool>", "{}"},
    {"range_flattens", "Optional<bool>", "{}"},
    {"load_eviction_policies", "EvictionPolicy", "EvictionPolicy::none"},
    {"indexing", "Indexing", "Indexing::pointer"},
};

std::string item(std::string_view type, const Value& value) {
  switch (value.kind()) {
    case Value::Kind::null: return "{}";
    case Value::Kind::string:
      return fmt::format("{}::{}", type, value.as_string().empty() ? "none" : value.as_string());
    case Value::Kind::list: return fmt::format("{{{}, {}}}", value.as_list().size(), to_cpp(Literal{value}));
    default:
      return type.starts_with("Optional") ? fmt::format("{{true, {}}}", value.to_json()) : value.to_json();
  }
}

/// <hone/config.cuh> has these as `int`.
bool fits_int(const Value& value) {
  if (value.kind() == Value::Kind::list) return std::ranges::all_of(value.as_list(), fits_int);
  return value.kind() != Value::Kind::integer || std::in_range<int>(value.as_int());
}

}  // namespace

std::string config_constants(const Config& config) {
  for (const auto& [name, value] : config) {
    if (fits_int(value)) continue;
    throw ConfigError(
        fmt::format("the config field '{}' is {}, which does not fit {}, its type in hone::config", name,
                    to_string(value), describe_range(DType::i32)));
  }
  std::string text = "#include <hone/config.cuh>\nnamespace hone::config {\n";
  text += fmt::format(
      "[[maybe_unused]] constexpr int num_warps{{{}}};\n[[maybe_unused]] constexpr int num_stages{{{}}};\n",
      config.num_warps(), config.num_stages());
  text += fmt::format("[[maybe_unused]] constexpr PidType pid_type = {};\n",
                      item("PidType", config.contains("pid_type") ? config["pid_type"] : Value("flat")));
  if (config.contains("block_sizes") && !config.block_sizes().empty()) {
    text += fmt::format("[[maybe_unused]] constexpr Sizes<{}> block_sizes{{}};\n",
                        fmt::join(config.block_sizes(), ", "));
  } else {
    text += "[[maybe_unused]] constexpr UnsetSizes block_sizes{};\n";
  }
  for (const ListField& field : list_fields) {
    std::vector<std::string> items;
    std::string fallback(field.fallback);
    if (config.contains(field.name) && config[field.name].kind() == Value::Kind::list) {
      for (const Value& value : config[field.name].as_list()) items.push_back(item(field.item_type, value));
    } else if (config.contains(field.name)) {
      fallback = item(field.item_type, config[field.name]);
    }
    items.push_back(fallback);
    text += fmt::format("[[maybe_unused]] constexpr List<{}, {}> {}{{{{{}}}}};\n", field.item_type,
                        items.size() - 1, field.name, fmt::join(items, ", "));
  }
  return text + "}\n";
}

}  // namespace hone::frontend
