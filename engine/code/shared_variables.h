// The variables of one source. Each has one instance in each context, its *home*, which lies in the first
// binary that was bound there with it; that binary stays loaded. The other binaries get a pointer to it, or
// for constant memory a copy that each write updates.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <set>

#include "backends/device.h"
#include "cache/format/manifest.h"
#include "frontend/directives/definition.h"

namespace hone::detail {

/// A variable of one binary, and what its kernel does with it.
struct VariableUse {
  backend::SharedVariable variable;
  frontend::VariableFacts facts;
  /// What its instances are filed under, with their sizes and definitions.
  std::string name;
  std::uint64_t definition = 0;

  /// What is filled so that the binary uses another instance than its own.
  backend::Variable slot() const;
  /// Whether a launch may leave in it what another could read.
  bool is_result() const { return facts.is_written && !facts.is_private; }
};

std::vector<VariableUse> uses_of(const frontend::Definition& definition, const backend::Artifact& artifact);

/// A device, and the stream that says in which of its contexts.
struct Place {
  Device device;
  backend::Device& backend;
  backend::StreamHandle stream = nullptr;
};

/// Safe to use from many threads.
class SharedVariables {
 public:
  struct Instance {
    std::string name;
    std::uint64_t definition = 0;
    std::byte* address = nullptr;
    std::shared_ptr<const backend::Function> home;
    /// Whether the host has written it, or a kernel that may has been launched.
    std::atomic<bool> is_filled = false;
    /// The copies of binaries that have no pointer to it.
    std::vector<std::pair<std::weak_ptr<const backend::Function>, std::byte*>> copies;
  };
  struct LaterWrite {
    std::string name;
    std::size_t count = 0;
    std::function<void(const Place&)> make;
  };

  explicit SharedVariables(cache::Contents headers) : headers_(std::move(headers)) {}
  SharedVariables(const SharedVariables&) = delete;
  SharedVariables& operator=(const SharedVariables&) = delete;
  ~SharedVariables();

  /// Whether no header that both loads have read differs.
  bool agrees_with(const cache::Contents& headers) const;

  /// Call it before a kernel or the host uses the variables in a context. The first call there makes the
  /// writes that were meant for every device, and throws what they do.
  void open(const Place& place);
  /// Makes `function` use the instances of the place, and returns one for each use; null for one that has no
  /// name. Throws SourceError if a value would be lost between two instances of one name.
  std::vector<Instance*> bind(const Place& place, const std::shared_ptr<const backend::Function>& function,
                              const std::vector<VariableUse>& uses);
  /// Null if no binary with it has been bound there.
  const Instance* find(const Place& place, const VariableUse& use) const;

  /// Throws ArgumentError if the place has another instance of its name.
  void refuse_rivals(const Place& place, const Instance& instance) const;
  /// Overwrites its first bytes, in stream order.
  void write(const Place& place, Instance& instance, const backend::Filling& value);
  /// Keeps a write of so many elements for the contexts that are opened later.
  void write_later(LaterWrite write);
  /// The names of those that are filled there.
  std::set<std::string> filled(const Place& place) const;
  /// Those on which it has been opened.
  std::vector<Device> devices() const;

  /// A graph uses the instances, and may outlive the engine.
  void keep_for_good() { is_kept_ = true; }

 private:
  using Context = std::tuple<Device::Kind, int, std::uint64_t>;
  static Context context_of(const Place& place);
  cache::Digest lock_key(std::string_view purpose) const;

  const cache::Contents headers_;
  std::atomic<bool> is_kept_ = false;
  /// These two are guarded by the lock "opening", and the last by "instances".
  std::set<Context> opened_;
  std::list<LaterWrite> later_writes_;
  std::map<Context, std::list<Instance>> instances_;
};

}  // namespace hone::detail
