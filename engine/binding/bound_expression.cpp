#include "engine/binding/bound_expression.h"

#include <atomic>

namespace hone::detail {

/// Each `let` is written out wherever it is read, so a chain of them can come to thousands of operations on
/// two or three sizes. Threads share a memo through a sequence lock, for which none of them waits.
class BoundExpression::Memo {
 public:
  /// Null if the expression is short, or reads more than a few plain sizes.
  static std::shared_ptr<Memo> of(const frontend::Expression& expression,
                                  std::span<const ArgumentData> arguments) {
    constexpr int min_nodes = 16;
    int nodes = 0;
    std::vector<BoundExpression> reads;
    const bool reads_more = expression.any([&](const frontend::Expression& node) {
      using frontend::Op;
      ++nodes;
      if (!frontend::reads_argument(node.op))
        return node.op == Op::occupancy || node.op == Op::given_geometry;
      const BoundExpression read(node, arguments);
      const auto is_same = [&](const BoundExpression& other) {
        return other.offset_ == read.offset_ && other.axis_ == read.axis_;
      };
      if (std::ranges::none_of(reads, is_same)) reads.push_back(read);
      return read.divisor_ == 0 || reads.size() > max_reads;
    });
    return reads_more || nodes < min_nodes ? nullptr : std::make_shared<Memo>(std::move(reads));
  }

  explicit Memo(std::vector<BoundExpression> reads) : reads_(std::move(reads)) {}

  std::int64_t value_of(const frontend::Expression& expression, frontend::Inputs inputs) {
    constexpr auto acquire = std::memory_order_acquire, release = std::memory_order_release;
    std::uint64_t version = version_.load(acquire);
    std::array<std::int64_t, max_reads> read{};
    bool is_same = version != 0 && version % 2 == 0;
    for (std::size_t i = 0; i < reads_.size(); ++i) {
      read[i] = reads_[i](inputs);
      is_same &= read[i] == last_read_[i].load(acquire);
    }
    if (const std::int64_t last = last_value_.load(acquire); is_same && version_.load(acquire) == version)
      return last;

    const std::int64_t value = evaluate(expression, inputs);
    if (version % 2 == 0 && version_.compare_exchange_strong(version, version + 1)) {
      for (std::size_t i = 0; i < reads_.size(); ++i) last_read_[i].store(read[i], release);
      last_value_.store(value, release);
      version_.store(version + 2, release);
    }
    return value;
  }

 private:
  static constexpr std::size_t max_reads = 8;

  const std::vector<BoundExpression> reads_;
  /// 0 until there is a value, and odd while one is written.
  std::atomic<std::uint64_t> version_ = 0;
  std::array<std::atomic<std::int64_t>, max_reads> last_read_{};
  std::atomic<std::int64_t> last_value_ = 0;
};

std::int64_t BoundExpression::compute(frontend::Inputs inputs) const {
  return memo_ ? memo_->value_of(expression_, inputs) : evaluate(expression_, inputs);
}

BoundExpression::BoundExpression(frontend::Expression expression, std::span<const ArgumentData> arguments)
    : expression_(std::move(expression)) {
  using frontend::Op;
  const bool divides = (expression_.op == Op::ceil_div || expression_.op == Op::divide) &&
                       expression_.operands[1].op == Op::constant && expression_.operands[1].number > 0;
  const frontend::Expression& read = divides ? expression_.operands[0] : expression_;
  if (!frontend::reads_argument(read.op)) {
    memo_ = Memo::of(expression_, arguments);
    return;
  }
  const auto position = static_cast<std::size_t>(read.number);
  const ArgumentData::Type type = arguments[position].type;
  offset_ = position * sizeof(ArgumentData);
  if (read.op == Op::argument && type.kind == ArgumentKind::number && type.dtype <= DType::i64) {
    offset_ += offsetof(ArgumentData, bits);
  } else if (read.op == Op::size && type.kind == ArgumentKind::tensor) {
    offset_ += offsetof(ArgumentData, size);
  } else if (read.op == Op::shape && type.kind == ArgumentKind::tensor &&
             read.operands[0].op == Op::constant) {
    axis_ = read.operands[0].number + (read.operands[0].number < 0 ? type.rank : 0);
    if (axis_ < 0 || axis_ >= type.rank) return;
  } else {
    return;
  }
  divisor_ = divides ? static_cast<std::uint64_t>(expression_.operands[1].number) : 1;
  bias_ = expression_.op == Op::ceil_div ? divisor_ - 1 : 0;
}

}  // namespace hone::detail
