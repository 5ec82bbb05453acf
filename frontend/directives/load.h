// From a source and its directives to a Definition.
#pragma once

#include "frontend/directives/configs.h"

namespace hone::frontend {

/// Throws SourceError.
Definition load_definition(SourceFile source, std::string_view name, HostInput host);

/// The file's and the host's, as they are written. Throws SourceError.
std::vector<Directive> read_directives(const Declaration& declaration, const HostInput& host);
/// Preprocesses `file`, which is the definition's or a copy of that.
std::shared_ptr<const Classes> read_classes(SourceFile& file, const Definition& definition);

/// The same kernel, read anew from the same snapshot, for the calls of one form. Throws ArgumentError if no
/// call can have that form, and SourceError.
Definition fit_to_form(const Definition& definition, const Form& form);

/// The same kernel, stripped anew from the same snapshot, if it then keeps more: the C++ names among
/// `values`, and if asked, what `HostInput::is_lenient` keeps. The result lives as long as `definition`.
const std::optional<Definition>& widen(const Definition& definition, const Values& values, bool is_lenient);

/// `definition`, unless that is for nvcc: then the same kernel as the other compilers take it. Throws
/// SourceError.
const Definition& without_host_code(const Definition& definition);

}  // namespace hone::frontend
