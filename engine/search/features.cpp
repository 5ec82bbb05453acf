#include "engine/search/features.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace hone::search {
namespace {

/// Points that differ in everything have a correlation of exp(-total_weight), however many dimensions
/// there are: else a model of many would find no two points alike. The weights below are shares of it.
constexpr double total_weight = 3.5;
constexpr double product_weight = 2;
constexpr double size_weight = 0.6;
constexpr double oddity_weight = 0.2;
constexpr double category_weight = 0.3;
/// For a number's identity, beside its size: speed is seldom smooth in a parameter.
constexpr double identity_weight = 0.05;

bool is_number(const Value& value) {
  using enum Value::Kind;
  return value.kind() == integer || value.kind() == big_integer || value.kind() == floating;
}

bool is_oddity(const Value& value) {
  return value.kind() == Value::Kind::integer && value.as_int() > 0 &&
         !std::has_single_bit(value.as_unsigned());
}

/// Element `index` of each list, and null where there is none.
std::vector<Value> elements(const std::vector<Value>& values, std::size_t index) {
  std::vector<Value> found;
  for (const Value& value : values) {
    const bool has_it = value.kind() == Value::Kind::list && index < value.as_list().size();
    found.push_back(has_it ? value.as_list()[index] : Value());
  }
  return found;
}

}  // namespace

Encoder::Encoder(const std::vector<Search::Dimension>& dimensions) {
  for (std::size_t dimension = 0; dimension < dimensions.size(); ++dimension) {
    const std::vector<Value>& values = dimensions[dimension].values;
    if (values.size() < 2) continue;
    bool has_sizes = false;
    if (values.size() > 2) {
      has_sizes = add_numbers(dimension, values);
      std::size_t longest = 0;
      for (const Value& value : values) {
        if (value.kind() == Value::Kind::list) longest = std::max(longest, value.as_list().size());
      }
      for (std::size_t i = 0; i < longest; ++i) has_sizes |= add_numbers(dimension, elements(values, i));
    }
    std::vector<float> indices(values.size());
    std::iota(indices.begin(), indices.end(), 0.0F);
    columns_.push_back({dimension, has_sizes ? identity_weight : category_weight, std::move(indices)});
  }
}

bool Encoder::add_numbers(std::size_t dimension, const std::vector<Value>& values) {
  std::vector<double> numbers;
  for (const Value& value : values) {
    if (is_number(value)) numbers.push_back(value.as_double());
  }
  if (numbers.empty()) return false;
  const auto [low, high] = std::ranges::minmax(numbers);
  // Near zero and below it, asinh is the logarithm's continuation.
  const auto scale = [is_positive = low > 0](double number) {
    return is_positive ? std::log(number) : std::asinh(number);
  };
  const double range = scale(high) - scale(low);
  if (!(range > 0)) return false;

  Column sizes{dimension, size_weight};
  sizes.range = low > 0 ? static_cast<float>(range) : 0;
  Column gaps{dimension, category_weight};
  Column oddities{dimension, oddity_weight, {}, true};
  for (const Value& value : values) {
    sizes.numbers.push_back(
        is_number(value) ? static_cast<float>((scale(value.as_double()) - scale(low)) / range) : 0.5F);
    gaps.numbers.push_back(is_number(value) ? 0 : 1);
    oddities.numbers.push_back(is_oddity(value) ? 1 : 0);
  }
  product_range_ += sizes.range;
  columns_.push_back(std::move(sizes));
  if (numbers.size() < values.size()) columns_.push_back(std::move(gaps));
  if (std::ranges::any_of(values, is_oddity) && !std::ranges::all_of(values, is_oddity))
    columns_.push_back(std::move(oddities));
  return true;
}

Features Encoder::encode(const Search::Point& point) const {
  Features features;
  features.reserve(columns_.size() + 1);
  float product = 0;
  for (const Column& column : columns_) {
    features.push_back(column.numbers[point[column.dimension]]);
    product += column.range * features.back();
  }
  if (product_range_ > 0) features.push_back(product / product_range_);
  return features;
}

std::vector<float> Encoder::usual_weights() const {
  std::vector<float> weights;
  weights.reserve(columns_.size() + 1);
  for (const Column& column : columns_) weights.push_back(static_cast<float>(column.weight));
  if (product_range_ > 0) weights.push_back(static_cast<float>(product_weight));
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (float& weight : weights) weight *= static_cast<float>(total_weight / sum);
  return weights;
}

int Encoder::oddities(const Search::Point& point) const {
  return static_cast<int>(std::ranges::count_if(columns_, [&](const Column& column) {
    return column.marks_oddity && column.numbers[point[column.dimension]] > 0;
  }));
}

}  // namespace hone::search
