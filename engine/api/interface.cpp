#include "frontend/directives/interface.h"

#include "engine/dispatch/dispatcher.h"

namespace hone {

detail::Interface Kernel::interface() const {
  return frontend::interface_of(dispatcher_->program().definition);
}

}  // namespace hone
