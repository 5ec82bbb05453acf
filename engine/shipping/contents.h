// Gathers the entries of a bundle.
#pragma once

#include <hone/builder.h>

#include <map>
#include <set>

#include "engine/records/record_store.h"
#include "engine/shipping/compile_queue.h"
#include "engine/stored/shipment.h"

namespace hone::detail {

struct Bundle {
  std::string bytes;
  BuildSummary summary;
};

class BundleContents {
 public:
  /// `targets` are those of the summary.
  explicit BundleContents(const std::vector<std::string>& targets);

  /// Counts a launch that an architecture can run, and lets its kernel's defaults serve there.
  void add_launch(const BoundLaunch& launch);
  /// Notes that all configs of a launch with that default are built.
  void add_tunable(const BoundLaunch& launch, const Candidate& by_default);
  void add_record(const Overload& overload, const RecordKey& key, const RecordStore::Found& found);
  /// Any other entry. Returns whether it is new.
  bool add(const cache::Query& query, const cache::Manifest& manifest, std::string payload);
  /// Takes all its binaries, once they are built.
  void add(const std::shared_ptr<Program>& program) { programs_.insert(program); }
  /// Each is kept once.
  void note(const std::string& text);

  /// Throws Error if it is too large.
  Bundle finish(const CompileQueue& queue, const std::string& secret);

 private:
  struct Shipped {
    cache::Query query;
    stored::Label label;
    std::set<stored::Shipment::Specialization> general;
    std::set<stored::Shipment::Specialization> tunable;
  };
  struct Family {
    cache::Query query;
    stored::RelatedRecords records;
  };

  /// With an empty `target`, the one that lists the targets.
  Shipped& shipped(const Overload& overload, const std::string& target);
  Shipped& shipped(const cache::Query& query, const stored::Label& label);
  BuildSummary::Architecture& architecture(const std::string& target);

  BuildSummary summary_;
  std::set<std::shared_ptr<Program>> programs_;
  std::set<std::pair<std::string, cache::Digest>> records_;
  std::map<cache::Digest, Shipped> shipments_;
  std::map<cache::Digest, Family> families_;
  std::map<cache::Digest, cache::Entry> entries_;
};

}  // namespace hone::detail
