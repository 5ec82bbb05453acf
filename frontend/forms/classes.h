// What a source says of its structs and aliases, for the two things that no compiler tells: which template
// parameter a field's type is, and whether a field has an initializer.
#pragma once

#include <deque>

#include "frontend/outline/outline.h"

namespace hone::frontend {

class Classes {
 public:
  using Bindings = std::map<std::string, std::vector<Token>, std::less<>>;

  /// In terms of the kernel's template parameters.
  struct Type {
    /// Empty if it is not known.
    std::vector<Token> tokens;
    /// Its dimensions as an array.
    std::size_t rank = 0;
    /// The template arguments of the classes around it.
    Bindings outer;
    /// A bit for each `*`, the outermost lowest: whether it surely points to const.
    std::uint32_t constness = 0;

    bool is_pointer() const;
    /// What `[i]` gives of it, as far as that is known.
    Type element() const;
  };

  struct Member {
    std::string name;
    Type type;
    /// Without its `=`.
    std::optional<std::vector<Token>> initializer;
    /// Whether that names another member.
    bool is_derived = false;
    /// Whether a default constructor may give it another value.
    bool may_be_constructed = false;
  };

  /// `opaque` are the kernel's template parameters, which hide any class of the same name.
  Classes(const Outline& outline, std::string_view kernel, Words opaque);

  /// With its aliases written out.
  Type resolve(Tokens type) const;
  /// Of the classes that `type` may be, and then of their bases.
  std::vector<std::string> field_names(const Type& type) const;
  /// The field of that name in each class that `type` may be or point to. If none is known, those of all
  /// classes, without their types.
  std::vector<Member> find(const Type& type, std::string_view name) const;
  /// Whether the source gives that class, or a base of it, a constructor with a body.
  bool has_constructor(const Type& type) const;
  /// Whether a name could mean something else at the end of the source than where the kernel is declared.
  bool changes_after_kernel(std::string_view name) const { return changing_.contains(name); }

 private:
  struct Template {
    /// Each with its default.
    std::vector<std::pair<std::string, std::vector<Token>>> parameters;

    Bindings bind(Tokens arguments, Bindings outer) const;
  };
  struct Alias : Template {
    std::vector<Token> type;
  };
  struct Class : Template {
    std::vector<std::vector<Token>> bases;
    std::vector<Member> members;
    std::vector<std::pair<std::string, Alias>> aliases;
    bool is_nested = false;
    bool has_constructor = false;
    bool has_default_constructor = false;
  };
  struct Instance {
    const Class* definition;
    /// Of its template parameters and its aliases.
    Bindings bindings;
  };

  static Template template_of(const Code& code, const Item& item);
  static std::optional<std::pair<std::string, Alias>> alias_of(const Code& code, const Item& item);
  void add_class(const Code& code, const Item& item, bool is_nested);
  void add_members(const Code& code, const Item& item, Class& owner);

  Type expand(Type type, int depth) const;
  /// With their bases after them.
  std::vector<Instance> instances_of(const Type& type, int depth) const;

  Words opaque_;
  Words changing_{"__COUNTER__", "__LINE__"};
  std::deque<Class> classes_;
  std::multimap<std::string, const Class*, std::less<>> by_name_;
  std::multimap<std::string, Alias, std::less<>> aliases_;
};

}  // namespace hone::frontend
