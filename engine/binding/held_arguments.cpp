#include "engine/binding/held_arguments.h"

namespace hone::detail {

HeldArguments::HeldArguments(std::span<const ArgumentData> arguments)
    : arguments_(arguments.begin(), arguments.end()) {
  for (ArgumentData& argument : arguments_) {
    const auto keep = [&](const std::int64_t*& numbers) {
      if (numbers != nullptr)
        numbers = dimensions_.emplace_front(std::span(numbers, argument.type.rank)).begin();
    };
    if (argument.type.kind == ArgumentKind::tensor && argument.shape != nullptr) {
      keep(argument.shape);
      keep(argument.strides);
    } else if (argument.type.kind == ArgumentKind::object) {
      const std::string& bytes =
          objects_.emplace_front(reinterpret_cast<const char*>(argument.bits), argument.type.item_size);
      argument.bits = reinterpret_cast<std::uintptr_t>(bytes.data());
    }
  }
}

}  // namespace hone::detail
