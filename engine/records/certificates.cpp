#include "engine/records/certificates.h"

#include <algorithm>

namespace hone::detail {
namespace {

using stored::Certificate;

/// Adds the passes and the failures of `more` to what the record has for a config.
void extend(stored::Record& record, const cache::Digest& config, const Certificate& more) {
  Certificate wider;
  for (Certificate& certificate : record.certificates) {
    if (std::erase(certificate.configs, config) != 0) wider = {{}, certificate.passes, certificate.failures};
  }
  std::erase_if(record.certificates,
                [](const Certificate& certificate) { return certificate.configs.empty(); });
  const auto add_new = [](auto& all, const auto& others) {
    for (const auto& other : others) {
      if (std::ranges::count(all, other) == 0) all.push_back(other);
    }
  };
  for (const stored::Passes& passes : more.passes) {
    const auto own = std::ranges::find(wider.passes, passes.quantities, &stored::Passes::quantities);
    add_new((own != wider.passes.end() ? *own : wider.passes.emplace_back(stored::Passes{passes.quantities}))
                .launches,
            passes.launches);
  }
  add_new(wider.failures, more.failures);
  const auto same = std::ranges::find_if(record.certificates, [&](const Certificate& other) {
    return other.passes == wider.passes && other.failures == wider.failures;
  });
  (same != record.certificates.end() ? *same : record.certificates.emplace_back(std::move(wider)))
      .configs.push_back(config);
}

std::string spelling_of(const Quantity& quantity, const frontend::Definition& definition,
                        std::span<const ArgumentData> arguments) {
  const std::string& name = definition.declaration.parameters[definition.passed[quantity.position]].name;
  if (quantity.kind == Quantity::Kind::value)
    return arguments[quantity.position].type.kind == ArgumentKind::tensor ? name + ".size" : name;
  return fmt::format("{}.{}[-{}]", name, quantity.kind == Quantity::Kind::stride ? "stride" : "shape",
                     quantity.index);
}

/// What holds of the values that passed, and not of the one that deviates.
std::string demand_of(const Cover::Deviation& deviation) {
  const stored::Outlier& outlier = deviation.outlier;
  if (!deviation.passed) return fmt::format("!= {}", outlier.low);
  if (outlier.share != outlier.divisor) return fmt::format("% {} == 0", outlier.divisor);
  return outlier.high == INT64_MAX ? fmt::format("<= {}", deviation.passed->high)
                                   : fmt::format(">= {}", deviation.passed->low);
}

}  // namespace

void note_pass(stored::Record& record, const std::string& config_json, Shape shape) {
  extend(record, cache::digest_of(config_json),
         {.passes = {{std::move(shape.quantities), {std::move(shape.values)}}}});
}

void note_failure(stored::Record& record, const std::string& config_json,
                  std::span<const Cover::Deviation> deviations) {
  std::vector<stored::Outlier> outliers;
  for (const Cover::Deviation& deviation : deviations) outliers.push_back(deviation.outlier);
  extend(record, cache::digest_of(config_json), {.failures = {std::move(outliers)}});
}

void note_rejection(stored::Record& record, stored::Trial failure) {
  if (const auto trial = std::ranges::find(record.trials, failure.config, &stored::Trial::config);
      trial != record.trials.end()) {
    failure = {trial->config,  failure.status, std::move(failure.detail), 0, trial->is_default, trial->order,
               trial->seconds, trial->bytes,   trial->resources};
    record.trials.erase(trial);
  }
  record.trials.push_back(std::move(failure));
}

void exchange_synthetic_certificates(stored::Record& record) {
  for (Certificate& certificate : record.certificates) {
    for (cache::Digest& config : certificate.configs) config = {~config.high, ~config.low};
  }
}

void merge_certificates(stored::Record& record, const stored::Record& other) {
  for (const Certificate& certificate : other.certificates) {
    for (const cache::Digest& config : certificate.configs) extend(record, config, certificate);
  }
}

std::string requirement_against(std::span<const Cover::Deviation> deviations, const Config& config,
                                const frontend::Definition& definition,
                                std::span<const ArgumentData> arguments) {
  // An integer argument tells best, and a size only repeats the dimensions.
  constexpr int unspoken = 3;
  const auto rank_of = [&](const Cover::Deviation& deviation) {
    const Quantity& quantity = deviation.outlier.quantity;
    if (quantity.kind > Quantity::Kind::stride) return unspoken;
    if (arguments[quantity.position].type.kind != ArgumentKind::tensor) return 0;
    return quantity.kind == Quantity::Kind::dimension ? 1 : 2;
  };
  int best = unspoken;
  for (const Cover::Deviation& deviation : deviations) {
    if (deviation.passed) best = std::min(best, rank_of(deviation));
  }
  std::vector<std::string> terms;
  for (const auto& [name, value] : config) terms.push_back(fmt::format("{} != {}", name, value.to_json()));
  const std::size_t of_config = terms.size();
  for (const Cover::Deviation& deviation : deviations) {
    const int rank = rank_of(deviation);
    if (rank == unspoken || rank != (deviation.passed ? best : 0)) continue;
    terms.push_back(spelling_of(deviation.outlier.quantity, definition, arguments) + " " +
                    demand_of(deviation));
  }
  return terms.size() > of_config ? fmt::format("require {}", fmt::join(terms, " || ")) : "";
}

}  // namespace hone::detail
