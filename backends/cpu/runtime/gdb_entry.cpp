#include "backends/cpu/runtime/gdb_entry.h"

#include <dlfcn.h>
#include <link.h>

namespace hone::backend::cpu {

struct GdbList {
  // NOLINTNEXTLINE(performance-enum-size): the debugger reads 32 bits
  enum class Action : std::uint32_t { none, add, remove };

  std::uint32_t version = 1;
  Action action = Action::none;
  GdbEntry::Node* subject = nullptr;
  GdbEntry::Node* first = nullptr;
};

// A debugger looks for these two names in each library, and stops in the function to read the list. They are
// exported so that it finds them in a stripped plug-in, and protected so that another compiler's never take
// their place. The plug-in is loaded locally, so neither do they take another's.
extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
[[gnu::visibility("protected")]] constinit GdbList __jit_debug_descriptor;
[[gnu::visibility("protected"), gnu::noinline]] void __jit_debug_register_code() {
  asm volatile("" ::: "memory");
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
}

namespace {

/// Null unless the program itself, and not one of its libraries, exports a list.
GdbList* list_of_program() {
  void* list = dlsym(RTLD_DEFAULT, "__jit_debug_descriptor");
  Dl_info info;
  link_map* owner = nullptr;
  const bool found =
      list != nullptr && dladdr1(list, &info, reinterpret_cast<void**>(&owner), RTLD_DL_LINKMAP) != 0;
  return found && owner->l_prev == nullptr ? static_cast<GdbList*>(list) : nullptr;
}

void announce(GdbList::Action action, GdbEntry::Node& node) {
  // gdb takes a variable of the program for a relocated copy of any library's of that name, and reads the
  // news there. Only a debugger reads these two fields; the program's own entries are left alone.
  GdbList* const of_program = list_of_program();
  const auto post = [&](GdbList::Action news, GdbEntry::Node* subject) {
    for (GdbList* list : {&__jit_debug_descriptor, of_program}) {
      if (list == nullptr) continue;
      list->action = news;
      list->subject = subject;
    }
  };
  post(action, &node);
  __jit_debug_register_code();
  post(GdbList::Action::none, nullptr);
}

}  // namespace

GdbEntry::GdbEntry(std::string object)
    : object_(std::move(object)),
      node_{__jit_debug_descriptor.first, nullptr, object_.data(), object_.size()} {
  if (node_.next != nullptr) node_.next->previous = &node_;
  __jit_debug_descriptor.first = &node_;
  announce(GdbList::Action::add, node_);
}

GdbEntry::~GdbEntry() {
  (node_.previous != nullptr ? node_.previous->next : __jit_debug_descriptor.first) = node_.next;
  if (node_.next != nullptr) node_.next->previous = node_.previous;
  announce(GdbList::Action::remove, node_);
}

}  // namespace hone::backend::cpu
