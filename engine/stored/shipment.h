// What `hone build` has put in a bundle of one kernel, for one architecture. `fields` is a stored format.
#pragma once

#include "engine/stored/stored.h"

namespace hone::stored {

struct Shipment {
  /// Each name that is compiled in, with its value.
  using Specialization = std::vector<std::array<std::string, 2>>;

  /// Its `device` is the target. One more shipment of each kernel lists all the targets there, and no more.
  Label label;
  /// Those that have a binary which assumes nothing of the arguments.
  std::vector<Specialization> general;
  /// Of the default configs of the launches whose other configs are built too.
  std::vector<Specialization> tunable;
};

void fields(auto& archive, Shipment& shipment) {
  archive(shipment.label, shipment.general, shipment.tunable);
}

}  // namespace hone::stored
