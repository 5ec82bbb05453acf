#include "engine/trial/judging.h"

#include <vector>

namespace hone::trial {

Outcome ask(const Judge& judge, const Snapshot& snapshot, const std::byte* written) {
  const Layout& layout = snapshot.layout();
  std::vector<const void*> results;
  for (const Placed& tensor : layout.tensors) {
    const std::byte* block = tensor.origin < layout.written_size ? written : snapshot.data();
    results.push_back(tensor.spec.address == 0 ? nullptr : block + tensor.origin);
  }
  if (judge(results)) return {};
  return {Outcome::Status::wrong_result, "the verify function refused it"};
}

}  // namespace hone::trial
