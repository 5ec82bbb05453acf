// The cache's entries as the tool sees them.
#pragma once

#include <hone/settings.h>
#include <hone/value.h>

#include <functional>
#include <optional>
#include <string>

#include "cache/lookup/verified_store.h"
#include "cache/stores/disk_store.h"
#include "engine/stored/shipment.h"
#include "engine/stored/variants.h"

namespace hone::cli {

/// One file of the cache, read.
struct Item {
  cache::EntryFile file;
  cache::Standing standing = cache::Standing::absent;
  cache::Kind kind = cache::Kind::index;
  /// Of all but an index.
  std::optional<cache::Result> result;
  std::optional<stored::Binary> binary;
  std::optional<stored::Record> record;
  std::optional<stored::Variants> variants;
  std::optional<stored::Shipment> shipment;

  /// Null for an index, a family and what cannot be read.
  const stored::Label* label() const {
    if (shipment) return &shipment->label;
    return binary ? &binary->label : record ? &record->label : variants ? &variants->label : nullptr;
  }
  /// "binary", "refusal", "record", "facts", "shipment", "index", "family", or how it stands.
  std::string sort() const;
};

/// Each is a shell pattern, or empty for all.
struct Filter {
  std::string kernel;
  std::string device;
  std::string types;
  std::string sort;

  bool is_empty() const { return kernel.empty() && device.empty() && types.empty() && sort.empty(); }
  bool admits(const Item& item) const;
};

/// The folder that the environment names. Reading it counts as no use.
class Catalog {
 public:
  /// Throws Error if the folder is there and cannot be read.
  Catalog();
  /// A layer's, in place of that folder.
  Catalog(Settings given, const std::filesystem::path& folder);

  Item read(const cache::EntryFile& file) const;
  /// Holds one item in memory at a time; the least recently used comes first.
  void for_each(const std::function<void(Item&)>& visit) const;

  const Settings settings;
  const cache::DiskStore disk;
};

/// What a subcommand has to say, in both forms.
struct Answer {
  Value json;
  std::string text;
  /// Unless empty, the program ends with status 1 and this message.
  std::string failure;
};

/// Throws Error for the answer's failure, or if it cannot be written.
void print(const Answer& answer, bool as_json);

/// `text` with each sequence that is not UTF-8, and each control character but line ends and tabs, as `?`.
std::string printable(std::string_view text);

}  // namespace hone::cli
