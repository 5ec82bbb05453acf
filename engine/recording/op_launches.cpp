#include "engine/recording/op_launches.h"

#include "engine/resolve/selection.h"

namespace hone::detail {
namespace {

/// The body runs once for each.
constexpr int max_op_configs = 256;

bool visit_config(const Candidate& config, const Request& request, const OpLaunchVisitor& visit) try {
  LaunchList list(config, request);
  bool has_news = false;
  for (LaunchList::Step& launch : list.launches()) has_news |= visit(config.config, launch);
  return has_news;
} catch (const Error&) {
  return false;
}

}  // namespace

void visit_launches_of_op(OverloadTable& op, const Request& request, const OpLaunchVisitor& visit) {
  if (!visit_config(default_config(op, request), request, visit) || !op.is_tunable) return;
  const tune::Space space{op.space.sizes,
                          [&](const tune::Point& point) { return op.rules_out(point, request); }};
  tune::Point point(space.sizes.size());
  for (int count = 0; count < max_op_configs && space.seek(point); ++count) {
    visit_config(Candidate(op, op.config_at(point)), request, visit);
    if (!space.advance(point, point.size())) break;
  }
}

}  // namespace hone::detail
