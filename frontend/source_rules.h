// The rules on a kernel's source that its directives have a part in.
#pragma once

#include "frontend/specialization.h"

namespace hone::frontend {

/// Throws SourceError if the kernel uses a constant that a tunable, an option or a `let` of its name would
/// contradict. A `let` whose value is not yet known is required to agree.
void check_source(Definition& definition);

/// Why an option or a `let` cannot have that value beside the source's constant of its name, if it cannot.
std::optional<std::string> conflict_with_constant(const Definition& definition, const Directive& directive,
                                                  const Value& value);

/// The same kernel, sifted anew from the same snapshot, if it then keeps more: the C++ names among `values`,
/// and if asked, what `HostInput::is_lenient` keeps. The result lives as long as `definition`.
const std::optional<Definition>& widen(const Definition& definition, const Values& values, bool is_lenient);

/// Lines that explain the host code which a compiler's diagnostics speak of.
std::string notes_on_host_code(const SourceFile& file, std::string_view diagnostics);

}  // namespace hone::frontend
