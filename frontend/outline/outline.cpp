#include "frontend/outline/outline.h"

#include "frontend/outline/item_reader.h"

namespace hone::frontend {
namespace {

class Splitter {
 public:
  Splitter(const Code& code, std::string_view kernel, Names& namespaces)
      : code_(code), reader_(code, kernel), namespaces_(namespaces) {}

  /// `owner` is the class whose inside `range` is, if any.
  std::vector<Item> split(Range range, const Item* owner = nullptr) {
    std::vector<Item> items;
    for (std::size_t i = range.begin; i < range.end;) {
      if (const std::size_t next = skip_frame(i); next != i) {
        i = next;
        continue;
      }
      Item item = reader_.read({i, range.end}, owner);
      if (i < space_end_) item.space = space_;
      if (!item.inside.empty() && !code_.is(item.keyword, "enum") && ++depth_ <= max_source_nesting) {
        item.members = split(item.inside, &item);
        --depth_;
      }
      i = item.all.end;
      items.push_back(std::move(item));
    }
    return items;
  }

 private:
  /// Skips what only frames declarations.
  std::size_t skip_frame(std::size_t i) {
    if (code_.is_mark(i, "};")) return i + 1;
    if (code_.is(i, "_Pragma") && code_.is(i + 1, "(")) return code_.closing(i + 1) + 1;
    if (code_.is(i + 1, ":") && code_.is_any(i, {"public", "protected", "private"})) return i + 2;
    if (code_.is(i, "extern") && code_.is(i + 2, "{")) return i + 3;
    const std::size_t keyword = code_.is(i, "inline") ? i + 1 : i;
    if (!code_.is(keyword, "namespace")) return i;
    const std::size_t brace = code_.find_mark({keyword + 1, code_.size()}, "{=;");
    if (!code_.is(brace, "{")) return i;
    for (std::size_t name = keyword + 1; name < brace; name = code_.closing(name) + 1) {
      if (code_[name].is_identifier()) namespaces_.insert(code_[name].text);
    }
    if (i >= space_end_ && code_[keyword + 1].is_identifier()) {
      space_ = code_[keyword + 1].text;
      space_end_ = code_.closing(brace);
    }
    return brace + 1;
  }

  const Code& code_;
  ItemReader reader_;
  Names& namespaces_;
  /// The outermost namespace that was last opened.
  std::string_view space_;
  std::size_t space_end_ = 0;
  /// Of classes. Macros can nest them deeper than a file's brackets may.
  int depth_ = 0;
};

const Item* item_among(const std::vector<Item>& items, std::size_t i) {
  const auto found = std::ranges::upper_bound(items, i, {}, [](const Item& one) { return one.all.end; });
  return found != items.end() && found->all.contains(i) ? &*found : nullptr;
}

}  // namespace

Outline::Outline(const Unit& source, std::string_view kernel) : unit(source), code(source) {
  items = Splitter(code, kernel, namespaces).split({0, code.size()});
  for (const Item& item : items) {
    if (item.is(Item::Kind::instantiation)) continue;
    for (const std::string_view name : item.names) {
      by_name_[name].push_back(&item);
      kinds_[name] |= 1U << static_cast<unsigned>(item.kind);
    }
  }
}

std::span<const Item* const> Outline::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::span<const Item* const>() : found->second;
}

const Item* Outline::item_at(std::size_t i) const {
  const Item* item = nullptr;
  for (const Item* inner = item_among(items, i); inner != nullptr; inner = item_among(item->members, i))
    item = inner;
  return item;
}

const Item* Outline::item_around(std::size_t position) const {
  const Item* item = item_among(items, position);
  return item != nullptr && item->all.begin < position ? item : nullptr;
}

bool Outline::declares(std::string_view name, Item::Kind kind) const {
  const auto found = kinds_.find(name);
  return found != kinds_.end() && (found->second >> static_cast<unsigned>(kind) & 1U) != 0;
}

}  // namespace hone::frontend
