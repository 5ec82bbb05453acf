// The usual ways in which a kernel writes and reads a variable, and yet takes nothing from an earlier launch.
#pragma once

#include "frontend/outline/accesses.h"
#include "frontend/strip/selection.h"

namespace hone::frontend {

// Each takes the kernel's own uses of a variable, in order.

/// Blocks count themselves in it to find the last, which leaves it at zero.
bool is_ticket_counter(const Code& code, const Accesses& accesses, const Selection& selection,
                       std::span<const std::size_t> uses);

/// It is only taken and released.
bool is_lock(const Code& code, const Accesses& accesses, std::span<const std::size_t> uses);

/// One function first assigns to it and then reads it. Where and whether it assigns depends on no argument,
/// unless the last block reads what the others left, as `has_ticket_counter` suggests.
bool is_scratch(const Outline& outline, const Accesses& accesses, const Declarator& variable,
                std::span<const std::size_t> uses, bool has_ticket_counter);

}  // namespace hone::frontend
