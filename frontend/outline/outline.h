// Cuts a unit into its declarations. What is not C++ is cut somehow, and left for the compiler to judge.
#pragma once

#include <unordered_map>

#include "frontend/outline/item.h"

namespace hone::frontend {

struct Outline {
  /// `kernel` is taken for a function's name even if it looks like an attribute.
  Outline(const Unit& source, std::string_view kernel);
  Outline(const Outline&) = delete;
  Outline& operator=(const Outline&) = delete;

  /// The declarations of a name in any namespace.
  std::span<const Item* const> find(std::string_view name) const;
  bool declares(std::string_view name, Item::Kind kind) const;
  /// The innermost declaration that holds a token, or null.
  const Item* item_at(std::size_t i) const;
  /// The declaration in a namespace that has tokens on both sides of a position, or null.
  const Item* item_around(std::size_t position) const;

  const Unit& unit;
  const Code code;
  /// Those in namespaces, in order. The tokens between them only open and close namespaces, or are pragmas.
  std::vector<Item> items;
  Names namespaces;

 private:
  std::unordered_map<std::string_view, std::vector<const Item*>> by_name_;
  /// For each name, a bit for each kind that it is declared as.
  std::unordered_map<std::string_view, unsigned> kinds_;
};

}  // namespace hone::frontend
