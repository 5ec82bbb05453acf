// Long expressions as straight-line code.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "frontend/expressions/expression.h"

namespace hone::detail {

/// Each `let` is written out wherever it is read, so a config's expressions can come to thousands of
/// operations, of which few differ. A tape has each of those once, in an order in which it can be computed.
class Tape {
 public:
  /// For expressions that a launch evaluates in this order, of which the null ones are left to the caller.
  /// Null if they are too short to gain. Only the types of `arguments` matter.
  static std::shared_ptr<const Tape> of(std::span<const frontend::Expression* const> expressions,
                                        std::span<const ArgumentData> arguments);

  /// One pass over a tape. It allocates nothing and throws nothing.
  class Reader {
   public:
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): each value is written before it is read.
    Reader(const Tape& tape, frontend::Inputs inputs)
        : tape_(tape), inputs_(inputs), next_result_(tape.results_.data()) {}

    /// The value of the next expression. None if the caller must evaluate it: a tape computes both sides of a
    /// choice, so only the expression itself can tell whether an operation that failed matters.
    [[gnu::always_inline]] std::optional<std::int64_t> next() {
      const std::optional<std::uint16_t>& step = *next_result_++;
      if (!step || !run_through(*step)) return std::nullopt;
      return values_[*step];
    }

   private:
    friend class Tape;
    /// It bounds the stack that a launch takes.
    static constexpr std::size_t max_steps = 512;

    /// False if a step has failed before that one had a value.
    bool run_through(std::size_t last);

    const Tape& tape_;
    const frontend::Inputs inputs_;
    const std::optional<std::uint16_t>* next_result_;
    /// The steps that have a value. None follows one that failed.
    std::size_t done_ = 0;
    std::int64_t values_[max_steps];
  };

 private:
  class Writer;

  struct Step {
    /// `Op::argument` stands for all reads.
    frontend::Op op = frontend::Op::constant;
    /// Earlier steps.
    std::uint16_t operands[3] = {};
    /// A constant, or a place in `reads_`.
    std::int64_t number = 0;
  };

  std::vector<Step> steps_;
  std::vector<frontend::Expression> reads_;
  /// The step that has the value of each expression.
  std::vector<std::optional<std::uint16_t>> results_;
};

}  // namespace hone::detail
