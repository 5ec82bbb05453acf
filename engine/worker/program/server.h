#pragma once

namespace hone::worker {

/// Does what the library asks, as protocol.h describes, until it hangs up.
void serve();

}  // namespace hone::worker
