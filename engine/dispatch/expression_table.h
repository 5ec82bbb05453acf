// A table whose keys are the values of expressions.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "engine/binding/bound_expression.h"
#include "engine/support/table.h"

namespace hone::detail {

/// Things told apart by the values that some expressions have at a launch. Mostly there are no such
/// expressions, and finding the one thing is a load.
template <class T>
class ExpressionTable {
 public:
  static constexpr std::size_t max_selectors = 256;

  /// Only the types of `arguments` matter.
  ExpressionTable(std::vector<frontend::Expression> selectors, std::span<const ArgumentData> arguments) {
    if (selectors.size() > max_selectors) {
      frontend::fail(selectors.back().origin->location, "a kernel depends on at most {} values",
                     max_selectors);
    }
    for (frontend::Expression& selector : selectors) selectors_.emplace_back(std::move(selector), arguments);
    tape_ = tape_of(selectors_, arguments);
  }

  [[gnu::always_inline]] T* find(frontend::Inputs inputs) const {
    T* only = only_.load(std::memory_order_acquire);
    return only != nullptr ? only : look_up(inputs);
  }

  /// Null unless `test` passes the selectors' values.
  template <class Test>
  T* find_if(frontend::Inputs inputs, const Test& test) const {
    std::uint64_t storage[max_selectors];
    const TableKey words = key(inputs, storage);
    if (!test(storage)) return nullptr;
    T* only = only_.load(std::memory_order_acquire);
    return only != nullptr ? only : table_.find(words);
  }

  T& insert(frontend::Inputs inputs, const std::shared_ptr<T>& value) {
    std::uint64_t storage[max_selectors];
    T& kept = table_.insert(key(inputs, storage), value);
    if (selectors_.empty()) only_.store(&kept, std::memory_order_release);
    return kept;
  }

  const std::vector<BoundExpression>& selectors() const { return selectors_; }

 private:
  TableKey key(frontend::Inputs inputs, std::uint64_t* storage) const {
    if (tape_) [[unlikely]]
      return key_by_tape(inputs, storage);
    return key_of_each(inputs, storage);
  }

  template <class... Reader>
  TableKey key_of_each(frontend::Inputs inputs, std::uint64_t* storage, Reader&... reader) const {
    TableKey words(storage);
    for (const BoundExpression& selector : selectors_)
      words.push(static_cast<std::uint64_t>(selector(inputs, reader...)));
    return words;
  }

  [[gnu::noinline]] TableKey key_by_tape(frontend::Inputs inputs, std::uint64_t* storage) const {
    Tape::Reader reader(*tape_, inputs);
    return key_of_each(inputs, storage, reader);
  }

  [[gnu::noinline]] T* look_up(frontend::Inputs inputs) const {
    std::uint64_t storage[max_selectors];
    return table_.find(key(inputs, storage));
  }

  std::vector<BoundExpression> selectors_;
  /// Of `selectors_`; null for most kernels.
  std::shared_ptr<const Tape> tape_;
  /// As the first member it would cost an instruction: its address would be computed ahead for `look_up`.
  std::atomic<T*> only_ = nullptr;
  Table<T> table_;
};

}  // namespace hone::detail
