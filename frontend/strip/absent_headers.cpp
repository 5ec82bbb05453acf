// The headers that a program includes and that are in none of the user's folders.
#include <cctype>

#include "frontend/source/libraries.h"
#include "frontend/source/standard_macros.h"
#include "frontend/strip/open_calls.h"
#include "frontend/strip/passes.h"

namespace hone::frontend {
namespace {

std::string_view first_word(std::string_view name) { return name.substr(0, name.find_first_of("_./")); }

/// Whether it is the project's own. Of the helpers that come with CUDA's samples, one has device code.
bool may_overload(const Inclusion& inclusion) {
  const std::string_view name = inclusion.name();
  return inclusion.header[0] == '"' && !inclusion.is_for_host && !is_system_header(name) &&
         (!name.starts_with("helper_") || name == "helper_math.h");
}

class UnreadHeaders {
 public:
  UnreadHeaders(const Outline& outline, const Selection& selection, const Dependence& dependence)
      : outline_(outline), unit_(outline.unit), selection_(selection) {
    for (std::size_t i = 0; i < unit_.conditionals.size(); ++i) {
      const Conditional* conditional = &unit_.conditionals[i];
      if (!dependence.conditionals[i] || conditional->undefined.empty()) continue;
      doubtful_ = conditional;
      for (const std::string& macro : conditional->undefined) {
        if (macro.find("_VER") != std::string::npos) versions_[first_word(macro)] = {macro, conditional};
        for (const std::string_view header : system_headers_with(macro))
          system_macros_[header] = {macro, conditional};
      }
    }
    for (const Item* item : selection.items) {
      if (first_template_ == nullptr && item->is_template && item->arguments.empty() && !item->names.empty())
        first_template_ = item;
      if (!item->names.empty()) first_in_file_.try_emplace(unit_.code[item->all.begin].file, item);
      if (item->is(Item::Kind::function) && item->has(Item::device) && !item->names.empty()) helper_ = item;
    }
    for (const Item& item : outline.items) {
      const bool is_unknown =
          item.is(Item::Kind::invocation) && !unit_.macro_words.contains(unit_.code[item.all.begin].text);
      if (is_unknown && may_matter(item)) last_invocation_ = &item;
    }
    if (std::ranges::any_of(unit_.unread_headers, may_overload))
      open_call_ = find_open_call(outline, selection);
  }

  /// A library's version is named after it, as `CUBLAS_VER_MAJOR` is after <cublas_v2.h>.
  void check_host_header(std::size_t index) const {
    const Inclusion& inclusion = unit_.unread_headers[index];
    std::string library(first_word(inclusion.name()));
    for (char& c : library) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    if (const auto found = versions_.find(library); found != versions_.end() && inclusion.is_for_host)
      refuse_test(found->second, index);
    if (const auto found = system_macros_.find(inclusion.name()); found != system_macros_.end())
      refuse_test(found->second, index);
  }

  /// A macro, and a conditional that tests it.
  using Test = std::pair<std::string_view, const Conditional*>;

  void refuse_test(const Test& test, std::size_t header) const {
    const auto& [macro, conditional] = test;
    if (conditional->unread_headers <= header) return;
    fail(unit_.locate(conditional->branches[0].line[0]),
         "this condition tests {}, which only the host's header {} defines; give it in LoadOptions::defines "
         "or with -D",
         macro, unit_.unread_headers[header].header);
  }

  /// Empty if nothing shows a dependence.
  std::string why_needed(std::size_t index) const {
    const std::size_t position = unit_.unread_headers[index].position;
    if (doubtful_ != nullptr && doubtful_->unread_headers > index) {
      return fmt::format(
          "it may define {0}, which line {1} tests. If it does not, say so with the flag -U{0}",
          *doubtful_->undefined.begin(), line_of(doubtful_->branches[0].line[0]));
    }
    if (outline_.code.enclosing(position) != Code::none &&
        std::ranges::binary_search(selection_.items, outline_.item_around(position)))
      return "it is a part of a declaration that the kernel needs";
    if (first_template_ != nullptr && first_template_->all.end <= position)
      return fmt::format("it may specialize the template {}", first_template_->names[0]);
    const auto first = first_in_file_.find(unit_.unread_headers[index].line[0].file);
    if (first != first_in_file_.end() && first->second->all.end <= position &&
        position < selection_.items.back()->all.end)
      return fmt::format("it stands between {} and the kernel", first->second->names[0]);
    if (helper_ != nullptr && unit_.unread_headers[index].name().ends_with(".cuh"))
      return fmt::format("it is device code, and may overload {}", helper_->names[0]);
    if (last_invocation_ != nullptr && last_invocation_->all.begin >= position)
      return fmt::format("it may define the macro {}", unit_.code[last_invocation_->all.begin].text);
    if (open_call_ && may_overload(unit_.unread_headers[index])) {
      const Token& callee = unit_.code[*open_call_];
      return fmt::format("it may overload {} for the arguments at line {}", callee.text, line_of(callee));
    }
    return {};
  }

 private:
  std::string line_of(const Token& token) const {
    const std::string& file = unit_.files[token.file].name;
    return fmt::format("{} of {}", token.line, file.substr(file.rfind('/') + 1));
  }

  /// Whether a macro of unknown meaning comes before something that is kept, or names a kept class.
  bool may_matter(const Item& invocation) const {
    if (selection_.items.empty()) return false;
    for (std::size_t i = invocation.all.begin; i < invocation.all.end && !outline_.code.is(i, "{"); ++i) {
      const std::string& word = unit_.code[i].text;
      if (selection_.used.contains(word) && outline_.declares(word, Item::Kind::type)) return true;
    }
    // With a semicolon or a body, it declares something of its own.
    const bool declares =
        outline_.code.is(invocation.all.end, ";") || outline_.code.is(invocation.all.end - 1, "}");
    return !declares && invocation.all.begin < selection_.items.back()->all.begin;
  }

  const Outline& outline_;
  const Unit& unit_;
  const Selection& selection_;
  /// The last conditional that the kernel depends on, and that tests a macro which nothing defines.
  const Conditional* doubtful_ = nullptr;
  /// Of all such macros, the last for each library that may hold its version.
  std::map<std::string_view, Test> versions_;
  /// And the last for each of the system's headers that defines one.
  std::map<std::string_view, Test> system_macros_;
  const Item* first_template_ = nullptr;
  const Item* helper_ = nullptr;
  std::map<std::size_t, const Item*> first_in_file_;
  const Item* last_invocation_ = nullptr;
  std::optional<std::size_t> open_call_;
};

}  // namespace

void leave_out_absent_headers(const Outline& outline, const Selection& selection,
                              const Dependence& dependence, Rewrite& rewrite) {
  const UnreadHeaders unread_headers(outline, selection, dependence);
  for (std::size_t i = 0; i < outline.unit.unread_headers.size(); ++i) {
    const Inclusion& inclusion = outline.unit.unread_headers[i];
    if (inclusion.name().starts_with("hone/")) continue;
    rewrite.blank(inclusion.line);
    // Most of Thrust is for the host, and stops NVRTC.
    if (inclusion.name().starts_with("thrust/") && !selection.used.contains("thrust")) continue;
    unread_headers.check_host_header(i);
    if (inclusion.is_for_host) continue;
    const std::string reason = is_system_header(inclusion.name()) ? "" : unread_headers.why_needed(i);
    // If the kernel needs it after all, the warning is among the compiler's messages.
    const std::string message =
        reason.empty()
            ? fmt::format(
                  "#warning {} was not found, and is left out. If the kernel needs it, add its folder to "
                  "LoadOptions::includes",
                  inclusion.header)
            : fmt::format(
                  "#error {} was not found; add its folder to LoadOptions::includes or -I. If only the host "
                  "needs it, include it under #ifndef __CUDACC_RTC__. The kernel may depend on it, since {}",
                  inclusion.header, reason);
    rewrite.insert_lines(
        inclusion.line,
        fmt::format("#if __has_include({0})\n#line {1}\n#include {0}\n#else\n#line {1}\n{2}\n#endif\n",
                    inclusion.header, inclusion.line[0].line, message));
  }
}

}  // namespace hone::frontend
