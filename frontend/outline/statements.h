// Reads the insides of functions, as far as telling declarations from uses needs.
#pragma once

#include "frontend/outline/outline.h"

namespace hone::frontend {

/// Whether the statement that begins at `i` declares something.
bool begins_declaration(const Code& code, std::size_t i);

/// The start of the statement, or of the parameter, that `i` lies in.
std::size_t start_of_statement(const Code& code, std::size_t i);

/// The arguments or parameters between two brackets.
std::vector<Range> split_at_commas(const Code& code, Range list);

/// The names of the types among a template's parameters.
Names type_parameters_of(const Code& code, const Item& item);

/// Where names stand in a unit, other than as members.
struct Mentions {
  /// The places that mean what a namespace declares by that name.
  std::vector<std::size_t> uses;
  /// The parameters, local variables and data members of that name.
  std::vector<std::size_t> declarations;
};

std::unordered_map<std::string_view, Mentions> find_mentions(const Outline& outline, const Names& names);

}  // namespace hone::frontend
