#include "engine/binding/tape.h"

#include <map>

#include "frontend/expressions/arithmetic.h"

namespace hone::detail {

using frontend::Expression;
using frontend::Op;

/// Numbers values, so that equal operations on equal operands share a step.
class Tape::Writer {
 public:
  explicit Writer(std::span<const ArgumentData> arguments) : arguments_(arguments) {}

  void add(const Expression* expression) {
    const std::size_t steps = tape.steps_.size(), before = nodes;
    if (tape.results_.emplace_back(expression != nullptr ? step_of(*expression) : std::nullopt)) return;
    nodes = before;
    if (steps == tape.steps_.size()) return;
    tape.steps_.resize(steps);
    std::erase_if(known_, [&](const auto& entry) { return entry.second >= steps; });
  }

  Tape tape;
  /// Of the expressions that are on the tape.
  std::size_t nodes = 0;

 private:
  using Operands = std::array<std::uint16_t, 3>;

  std::optional<std::uint16_t> step_of(const Expression& node) {
    ++nodes;
    const bool is_read =
        node.op == Op::occupancy || node.op == Op::given_geometry ||
        (frontend::reads_argument(node.op) &&
         frontend::can_always_read(node, arguments_[static_cast<std::size_t>(node.number)].type));
    const bool is_operation = node.op == Op::choose || frontend::is_arithmetic(node.op);
    if (!is_read && !is_operation && node.op != Op::constant) return std::nullopt;
    Operands operands{};
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const std::optional<std::uint16_t> operand = step_of(node.operands[i]);
      if (!operand) return std::nullopt;
      operands.at(i) = *operand;
    }
    const std::tuple key{node.op, node.number, operands};
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    if (tape.steps_.size() == Reader::max_steps) return std::nullopt;
    if (is_read) {
      tape.steps_.push_back({Op::argument, {}, std::ssize(tape.reads_)});
      tape.reads_.push_back(node);
    } else {
      tape.steps_.push_back({node.op, {operands[0], operands[1], operands[2]}, node.number});
    }
    return known_[key] = static_cast<std::uint16_t>(tape.steps_.size() - 1);
  }

  std::span<const ArgumentData> arguments_;
  std::map<std::tuple<Op, std::int64_t, Operands>, std::uint16_t> known_;
};

std::shared_ptr<const Tape> Tape::of(std::span<const Expression* const> expressions,
                                     std::span<const ArgumentData> arguments) {
  constexpr std::size_t min_nodes = 16;
  Writer writer(arguments);
  for (const Expression* expression : expressions) writer.add(expression);
  return writer.nodes < min_nodes ? nullptr : std::make_shared<const Tape>(std::move(writer.tape));
}

bool Tape::Reader::run_through(std::size_t last) {
  const Step* const steps = tape_.steps_.data();
  std::size_t at = done_;
  for (; at <= last; ++at) {
    const Step& step = steps[at];
    if (step.op > Op::choose) [[likely]] {
      if (!frontend::compute(step.op, values_[step.operands[0]], values_[step.operands[1]], values_[at]))
          [[unlikely]]
        break;
    } else if (step.op == Op::constant) {
      values_[at] = step.number;
    } else if (step.op == Op::choose) {
      values_[at] = values_[step.operands[values_[step.operands[0]] != 0 ? 1 : 2]];
    } else {
      values_[at] = evaluate(tape_.reads_[static_cast<std::size_t>(step.number)], inputs_);
    }
  }
  done_ = at;
  return at > last;
}

}  // namespace hone::detail
