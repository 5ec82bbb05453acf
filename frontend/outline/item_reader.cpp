#include "frontend/outline/item_reader.h"

#include <utility>

#include "frontend/outline/keywords.h"

namespace hone::frontend {
namespace {

using Kind = Item::Kind;
constexpr std::size_t none = Code::none;

unsigned specifier_of(std::string_view word) {
  static const std::unordered_map<std::string_view, unsigned> specifiers{
      {"__device__", Item::device},
      {"__global__", Item::kernel},
      {"__constant__", Item::constant_memory},
      {"__managed__", Item::managed},
      {"__shared__", Item::shared},
      {"constexpr", Item::compile_time},
      {"consteval", Item::compile_time},
      {"static", Item::is_static},
      {"virtual", Item::is_virtual},
      {"override", Item::is_virtual},
      {"friend", Item::is_friend},
      {"typedef", Item::is_typedef},
      {"extern", Item::is_extern},
      {"const", Item::is_const}};
  const auto found = specifiers.find(word);
  return found == specifiers.end() ? 0 : found->second;
}

/// For a macro of a header that was not read, such as `CUTLASS_HOST_DEVICE`.
unsigned guess_specifiers(std::string_view word) {
  const auto has = [&](std::string_view part) { return word.find(part) != std::string_view::npos; };
  if (!is_in_capitals(word)) return 0;
  if (has("DEVICE")) return Item::device;
  return has("CONST") ? unsigned{Item::compile_time} : 0;
}

}  // namespace

class ItemReader::Reading {
 public:
  Reading(ItemReader& reader, Range range, const Item* owner)
      : reader_(reader), code_(reader.code_), end_(range.end), owner_(owner), at_(range.begin) {
    item.all.begin = range.begin;
    if (owner != nullptr && !owner->names.empty()) item.owner = owner->names[0];
    if (!read_invocation() && !read_templates() && !read_by_keyword()) read_declaration();
    item.all.end = std::clamp(at_, range.begin + 1, end_);
  }

  Item item;

 private:
  bool is(std::size_t i, std::string_view text) const { return code_.is(i, text); }
  bool is_name(std::size_t i) const {
    return code_[i].is_identifier() && (is(i, reader_.kernel_) || !is_specifier(code_[i].text));
  }
  bool may_be_macro(std::size_t i) const {
    return is_in_capitals(code_[i].text) || reader_.find_macro(code_[i].text) != nullptr;
  }

  void skip_to_semicolon() {
    at_ = code_.find_mark({at_, end_}, ";}");
    if (is(at_, ";")) ++at_;
  }

  void add_name(std::size_t i) {
    if (item.name == none) item.name = i;
    item.names.emplace_back(code_[i].text);
  }

  bool read_invocation() {
    if (!is_name(at_) || is_operation(code_[at_].text) || is(at_, item.owner)) return false;
    const Macro* macro = reader_.find_macro(code_[at_].text);
    const std::size_t after = code_.after_call(at_);
    const bool has_arguments = after > at_ + 1;
    // Of an unknown macro, only the layout tells whether it belongs to what follows.
    const bool stands_alone =
        macro == nullptr && (code_[after].first || after >= end_) &&
        (has_arguments ? !is(after, "->")
                       : may_be_macro(at_) && code_[at_].text.find("NAMESPACE") != std::string::npos);
    if (!(macro != nullptr && macro->has_declarations) && !stands_alone &&
        !(has_arguments && code_.is_mark(after, ";{")))
      return false;
    item.kind = Kind::invocation;
    item.specifiers = macro != nullptr ? macro->specifiers : 0;
    at_ = is(after, "{") ? code_.closing(after) + 1 : after;
    return true;
  }

  /// Returns whether that was all of it.
  bool read_templates() {
    const bool is_extern = is(at_, "extern") && is(at_ + 1, "template");
    if (is_extern || (is(at_, "template") && !is(at_ + 1, "<"))) {
      item.kind = Kind::instantiation;
      skip_to_semicolon();
      return true;
    }
    for (; is(at_, "template") && is(at_ + 1, "<"); at_ = code_.after_name(at_)) item.is_template = true;
    if (!is(at_, "requires")) return false;
    do {
      for (++at_; is(at_, "requires") || is(at_, "!") || is(at_, "::");) ++at_;
      if (is(at_, "(") && is(code_.closing(at_) + 1, "{")) at_ = code_.closing(at_) + 1;
      at_ = code_.after(at_);
    } while (code_.is_any(at_, {"&&", "||", "::"}));
    return false;
  }

  bool read_by_keyword() {
    const std::size_t first = at_;
    if (!code_.is_any(first, {"using", "namespace", "concept", "static_assert"})) return false;
    skip_to_semicolon();
    item.kind = is(first, "static_assert")                                             ? Kind::assertion
                : is(first, "using") && code_.is_any(first + 1, {"namespace", "enum"}) ? Kind::using_directive
                                                                                       : Kind::alias;
    if (!item.is(Kind::alias)) return true;
    const std::size_t equals = code_.find_mark({first, at_}, "=");
    if (equals < at_ && !code_.mentions({first, equals}, "operator")) {
      add_name(first + 1);
      if (is(equals + 1, "const") && !code_.mentions({equals, at_}, "*"))
        reader_.const_types_.insert(item.names[0]);
      return true;
    }
    item.is_operator = code_.mentions({first, at_}, "operator");
    for (std::size_t i = first + 1; i < at_; ++i) {
      if (is_name(i) && code_.is_mark(i + 1, ",;")) add_name(i);
    }
    return true;
  }

  void read_declaration() {
    while (at_ < end_ && !code_.is_mark(at_, ";}")) {
      if (is(at_, "operator")) return read_operator();
      if (code_[at_].is_identifier()) {
        read_word();
      } else if (is(at_, "(")) {
        if (read_parenthesis()) return;
      } else if (opens_type()) {
        read_type();
      } else {
        read_mark();
      }
    }
    if (item.keyword != none && !has_braces_ && words_ == 1) {
      item.kind = Kind::type;
      add_name(std::exchange(declarator_.name, none));
      item.arguments = arguments_;
    }
    end_declarator();
    if (item.has(Item::is_typedef) && !item.is(Kind::type)) item.kind = Kind::alias;
    if (is(at_, ";")) ++at_;
  }

  void read_word() {
    const std::string_view word = code_[at_].text;
    const Macro* macro = reader_.find_macro(word);
    const bool leads = code_[at_ + 1].is_identifier() || is(at_ + 1, "::") || is(at_ + 1, "~");
    const unsigned specifiers =
        macro != nullptr ? macro->specifiers : specifier_of(word) | (leads ? guess_specifiers(word) : 0);
    item.specifiers |= specifiers;
    declarator_.is_const |= (specifiers & Item::is_const) != 0 || reader_.const_types_.contains(word);
    if (item.keyword == none && code_.is_any(at_, {"struct", "class", "union", "enum"})) item.keyword = at_;
    const std::size_t after = code_.after_call(at_);
    const bool is_attribute = may_be_macro(at_) && after > at_ + 1 && !is(at_, item.owner) &&
                              (is_name(after) || (words_ == 0 && code_[after].is_identifier()));
    if (!is_name(at_) || is_attribute || (macro != nullptr && specifiers != 0)) {
      words_ += word == "decltype" ? 1 : 0;
      declarator_.is_const |= word == "decltype" && reader_.constants_.contains(code_[at_ + 2].text);
      at_ = after;
      return;
    }
    const bool is_qualified =
        declarator_.name != none && (is(at_ - 1, "::") || (is(at_ - 1, "~") && is(at_ - 2, "::")));
    qualifier_ = is_qualified ? std::string_view(code_[declarator_.name].text) : std::string_view();
    if (!is_qualified) first_qualifier_ = word;
    // A macro between `struct` and the name is an attribute.
    words_ += is_qualified || (item.keyword != none && words_ == 1 && may_be_macro(declarator_.name)) ? 0 : 1;
    declarator_.name = at_;
    arguments_ = {at_ + 1, code_.after_name(at_)};
    at_ = arguments_.end;
  }

  void take_qualifiers() {
    item.arguments = arguments_;
    if (qualifier_.empty()) return;
    item.owner = qualifier_;
    item.space = first_qualifier_;
  }

  bool opens_type() const {
    return item.keyword != none && !has_braces_ && words_ <= 1 && code_.is_mark(at_, ":{");
  }

  void read_type() {
    item.kind = Kind::type;
    has_braces_ = true;
    if (declarator_.name != none) add_name(declarator_.name);
    take_qualifiers();
    while (at_ < end_ && !code_.is_mark(at_, "{;")) at_ = code_.after(at_);
    declarator_.name = none;
    qualifier_ = {};
    if (!is(at_, "{")) return;
    item.inside = {at_ + 1, code_.closing(at_)};
    at_ = item.inside.end + 1;
    if (!is(item.keyword, "enum") || is(item.keyword + 1, "class") || is(item.keyword + 1, "struct")) return;
    for (std::size_t i = item.inside.begin; i < item.inside.end; i = code_.closing(i) + 1) {
      if (!is_name(i) || !code_.is_mark(i - 1, "{,")) continue;
      add_name(i);
      reader_.values_.insert(code_[i].text);
    }
  }

  void read_mark() {
    if (is(at_, "*")) {
      declarator_.is_pointer = true;
      declarator_.is_const = false;
    }
    if (is(at_, "[") && !is(at_ + 1, "[")) ++declarator_.rank;
    if (is(at_, ",")) end_declarator();
    if (!code_.is_mark(at_, "=:{")) {
      at_ = code_.closing(at_) + 1;
      return;
    }
    declarator_.has_initializer = true;
    // A comma may also part a template's arguments.
    const auto begins_declarator = [&](std::size_t i) {
      return code_.is_mark(i, "*&") || (is_name(i) && code_.is_mark(i + 1, "=;[{("));
    };
    do {
      at_ = code_.closing(at_) + 1;
      if (is_name(at_) && is(at_ + 1, "<") && angles_tried_++ < max_source_nesting)
        at_ = code_.after_name(at_) - 1;
    } while (at_ < end_ && !code_.is_mark(at_, ";}") &&
             !(is(at_, ",") && (begins_declarator(at_ + 1) || (is_name(at_ + 1) && is(at_ + 2, ",")))));
  }

  void end_declarator() {
    if (declarator_.name == none) return;
    if (item.names.empty()) take_qualifiers();
    add_name(declarator_.name);
    item.declarators.push_back(declarator_);
    if (!item.has(Item::is_typedef)) reader_.values_.insert(item.names.back());
    if ((declarator_.is_const || item.has(Item::compile_time)) &&
        (owner_ == nullptr || item.has(Item::is_typedef)))
      (item.has(Item::is_typedef) ? reader_.const_types_ : reader_.constants_).insert(item.names.back());
    declarator_ = {.name = none, .is_const = item.has(Item::is_const)};
  }

  /// Returns whether it began a function, which has then been read.
  bool read_parenthesis() {
    const std::size_t open = at_;
    const std::size_t close = code_.closing(open);
    at_ = close + 1;
    // As in `float (*table[4])(float)`, `float (&rows)[4]` and `T (max)()`.
    const bool wraps_name = code_.is_mark(close + 1, "([") && !is(close + 2, "[") && !may_be_macro(open - 1);
    if (wraps_name) {
      for (std::size_t i = open + 1; i < close; i = code_.closing(i) + 1) {
        if (is_name(i)) declarator_.name = i;
        declarator_.is_pointer |= code_.is_mark(i, "*&");
        declarator_.is_const = is(i, "const") || (declarator_.is_const && !is(i, "*"));
        declarator_.rank += is(i, "[") ? 1 : 0;
      }
      ++words_;
      if (declarator_.is_pointer && close > open + 2) at_ = code_.closing(at_) + 1;
      return false;
    }
    const Token& first = code_[open + 1];
    const bool holds_value =
        first.is_identifier()
            ? is_operation(first.text) || (reader_.values_.contains(first.text) && !is_name(open + 2))
            : !code_.is_mark(open + 1, ")[") && first != "::" && first != "...";
    if (item.has(Item::is_typedef) || (owner_ == nullptr && holds_value && code_.is_mark(at_, ";,"))) {
      declarator_.has_initializer = true;
      return false;
    }
    if (declarator_.name != none) add_name(declarator_.name);
    take_qualifiers();
    item.is_destructor = is(declarator_.name - 1, "~");
    item.is_constructor = !item.is_destructor && !item.names.empty() && item.names[0] == item.owner;
    // A macro may give the name.
    read_function(is(at_, "(") ? at_ : open);
    if (owner_ == nullptr && words_ == 1 && qualifier_.empty() && is(close + 1, "->") && item.body.empty())
      item.kind = Kind::deduction_guide;
    return true;
  }

  void read_operator() {
    item.is_operator = true;
    item.name = at_;
    if (is(at_ - 1, "::") && declarator_.name != none) item.owner = code_[declarator_.name].text;
    at_ += is(at_ + 1, "(") ? 3 : 1;
    while (at_ < end_ && !code_.is_mark(at_, "(;")) ++at_;
    read_function(at_);
  }

  void read_function(std::size_t open) {
    item.kind = Kind::function;
    item.parameters = {open + 1, code_.closing(open)};
    at_ = item.parameters.end + 1;
    while (at_ < end_ && !code_.is_mark(at_, ";}:{=") && !is(at_, "try")) {
      if (is(at_, "override") || is(at_, "final")) item.specifiers |= Item::is_virtual;
      // Rival branches may each spell the head.
      item.specifiers |= specifier_of(code_[at_].text) & (Item::device | Item::kernel);
      const bool is_expression = is(at_, "requires") && is(at_ - 1, "requires");
      at_ = code_.after(at_);
      if (is_expression && is(at_, "(")) at_ = code_.closing(at_) + 1;
      if (is_expression) at_ = code_.closing(at_) + 1;
    }
    item.body = {at_, at_};
    item.is_pure = is(at_, "=") && is(at_ + 1, "0");
    item.needs_no_body = is(at_, "=") && !item.is_pure;
    if (code_.is_mark(at_, ";}=")) return skip_to_semicolon();
    // After a member's name, a brace begins its value.
    const auto begins_body = [&] {
      return is(at_, "{") && (at_ == item.body.begin || code_.is_any(at_ - 1, {")", "}", "...", "try"}));
    };
    while (at_ < end_ && !is(at_, ";") && !begins_body()) at_ = code_.closing(at_) + 1;
    at_ = code_.closing(at_) + 1;
    while (is(at_, "catch")) at_ = code_.closing(code_.closing(at_ + 1) + 1) + 1;
    item.body.end = std::min(at_, end_);
  }

  ItemReader& reader_;
  const Code& code_;
  const std::size_t end_;
  const Item* const owner_;
  std::size_t at_;

  /// The one being read. Its name is the last so far, which may yet turn out to be a type's.
  Declarator declarator_{.name = none};
  Range arguments_;
  /// Of `a::b::name`, `b` and `a`.
  std::string_view qualifier_;
  std::string_view first_qualifier_;
  /// The names so far, a qualified one counting once.
  int words_ = 0;
  bool has_braces_ = false;
  /// Each `<` in a value that is a comparison costs a search to the end.
  int angles_tried_ = 0;
};

Item ItemReader::read(Range range, const Item* owner) { return Reading(*this, range, owner).item; }

const ItemReader::Macro* ItemReader::find_macro(std::string_view name) {
  const auto definitions = code_.unit.macro_words.find(name);
  if (definitions == code_.unit.macro_words.end() || definitions->second.contains(name)) return nullptr;
  const auto [known, is_new] = macros_.try_emplace(definitions->first);
  Macro& macro = known->second;
  if (!is_new || macros_open_ > max_source_nesting) return &macro;
  ++macros_open_;
  for (const std::string& word : definitions->second) {
    const Macro* inner = find_macro(word);
    macro.specifiers |= inner != nullptr ? inner->specifiers : specifier_of(word) | guess_specifiers(word);
    macro.has_declarations |= (inner != nullptr && inner->has_declarations) || word == ";" || word == "{" ||
                              word == "}" || word == "_Pragma";
  }
  --macros_open_;
  return &macro;
}

}  // namespace hone::frontend
