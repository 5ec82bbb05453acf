// Describes points by numbers, so that a model can tell which are alike.
#pragma once

#include <hone/search.h>

#include <vector>

namespace hone::search {

/// Two points differ fully in a feature if their numbers are 1 or more apart.
using Features = std::vector<float>;

/// Each dimension with several values gives up to three kinds of feature: the size of a number (or of each
/// in a list), on a log scale where it can be; whether it is a power of two; and which value it is.
/// One more is the product of all sizes, since threads, registers and shared memory grow with it.
class Encoder {
 public:
  explicit Encoder(const std::vector<Search::Dimension>& dimensions);

  Features encode(const Search::Point& point) const;
  /// How much each feature is expected to matter, before any trial.
  std::vector<float> usual_weights() const;
  /// How many of its integers are no power of two, where their dimension offers one.
  int oddities(const Search::Point& point) const;

 private:
  struct Column {
    std::size_t dimension;
    double weight;
    /// For each value of the dimension.
    std::vector<float> numbers;
    bool marks_oddity = false;
    /// For positive sizes, the logarithm of the largest over the smallest.
    float range = 0;
  };

  /// Takes one value for each of the dimension's. Returns whether they have sizes that differ.
  bool add_numbers(std::size_t dimension, const std::vector<Value>& values);

  std::vector<Column> columns_;
  float product_range_ = 0;
};

}  // namespace hone::search
