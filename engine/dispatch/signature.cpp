#include "engine/dispatch/signature.h"

namespace hone::detail {

OverloadSet::OverloadSet(std::span<const ArgumentData> arguments) {
  constexpr auto stride = static_cast<std::uint32_t>(sizeof(ArgumentData));
  const auto is_memory = [&](std::uint32_t i) { return arguments[i].type.kind > ArgumentKind::null; };
  for (std::uint32_t second = 0; second < arguments.size(); ++second) {
    for (std::uint32_t first = 0; first < second; ++first) {
      if (is_memory(first) && is_memory(second)) pairs_.push_back({first * stride, second * stride});
    }
  }
}

TableKey OverloadSet::overlaps(const ArgumentData* arguments, Overlaps& storage) const {
  TableKey words(storage.data());
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < pairs_.size(); ++i) {
    bits = bits << 2 |
           frontend::overlap_of(Pair::at(arguments, pairs_[i].first), Pair::at(arguments, pairs_[i].second));
    if (i % 32 == 31 || i + 1 == pairs_.size()) words.push(std::exchange(bits, 0));
  }
  return words;
}

OverloadTable* OverloadSet::find_overlapping(const ArgumentData* arguments) const {
  Overlaps storage;
  return all_.find(overlaps(arguments, storage));
}

OverloadTable& OverloadSet::insert(const ArgumentData* arguments,
                                   const std::shared_ptr<OverloadTable>& overload) {
  Overlaps storage;
  OverloadTable& kept = all_.insert(overlaps(arguments, storage), overload);
  if (std::ranges::none_of(pairs_, [&](const Pair& pair) { return pair.overlaps(arguments); })) {
    separate_.store(&kept, std::memory_order_release);
  }
  return kept;
}

}  // namespace hone::detail
