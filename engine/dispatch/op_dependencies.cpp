#include "engine/dispatch/op_dependencies.h"

#include <algorithm>

#include "engine/dispatch/record_key.h"

namespace hone::dispatch {
namespace {

cache::Digest source_of(const Program& program) {
  cache::Writer source;
  write_source(source, program, frontend::default_options(program.definition));
  return cache::digest_of(source.take());
}

/// Each kernel that a script names, with its options and any pinned config, in the order of first use.
class KernelList {
 public:
  explicit KernelList(const LaunchList& list) {
    for (const auto& any : list.steps()) {
      if (const auto* step = std::get_if<LaunchList::Step>(&any);
          step != nullptr && number_of(*step) == kernels_.size())
        kernels_.push_back(step->named);
    }
  }

  std::size_t number_of(const LaunchList::Step& step) const {
    return static_cast<std::size_t>(std::ranges::find(kernels_, step.named) - kernels_.begin());
  }
  cache::Digest digest() const {
    cache::Writer all;
    for (const Dispatcher* kernel : kernels_) {
      const DispatchOptions& options = kernel->options();
      write_source(all, kernel->program(), options.options);
      all(options.pinned ? options.pinned->to_json() : "");
    }
    return cache::digest_of(all.take());
  }

 private:
  std::vector<const Dispatcher*> kernels_;
};

/// All but addresses and the bytes of structs, which may hold some.
void write_plain(cache::Writer& writer, const ArgumentData& argument) {
  writer(argument.type.kind, argument.type.dtype);
  if (argument.type.kind == ArgumentKind::number) writer(argument.bits);
  if (argument.type.kind != ArgumentKind::tensor) return;
  for (std::size_t axis = 0; axis < argument.type.rank; ++axis)
    writer(frontend::shape_of(argument, axis), frontend::stride_of(argument, axis));
}

stored::Description describe(const std::string& config, const LaunchList& list, const Request& request) {
  const KernelList kernels(list);
  cache::Writer steps;
  const auto write_place = [&](const std::optional<trial::Address>& address) {
    if (address) steps(address->base, address->index, address->offset);
  };
  for (const auto& any : list.steps()) {
    steps(any.index());
    if (const auto* fill = std::get_if<LaunchList::Fill>(&any)) {
      steps(fill->to.count, fill->byte);
      write_place(list.locate(fill->to.address, fill->to.address, fill->to.address + fill->to.count));
      continue;
    }
    const auto& step = std::get<LaunchList::Step>(any);
    steps(kernels.number_of(step), step.overrides.geometry);
    for (const ArgumentData& argument : step.arguments.span()) {
      write_plain(steps, argument);
      if (argument.type.kind >= ArgumentKind::pointer) write_place(list.locate(argument));
    }
  }
  return {config, kernels.digest(), digest_of(request.arguments), cache::digest_of(steps.take())};
}

/// Whether one of `programs` is that kernel still. None if none has its source.
std::optional<bool> is_among(const stored::KernelDependency& kernel,
                             const std::vector<std::shared_ptr<Program>>& programs) {
  std::optional<bool> found;
  for (const auto& program : programs) {
    if (program->name() != kernel.name || source_of(*program) != kernel.source) continue;
    found = cache::FileChecker({.user = program->include_folders, .held = program->headers.digests()})
                .first_changed(kernel.headers) == nullptr;
    if (*found) break;
  }
  return found;
}

}  // namespace

cache::Digest digest_of(std::span<const ArgumentData> arguments) {
  cache::Writer writer;
  for (const ArgumentData& argument : arguments) {
    write_plain(writer, argument);
    if (argument.type.kind == ArgumentKind::object)
      writer(std::string_view(reinterpret_cast<const char*>(argument.bits), argument.type.item_size));
  }
  return cache::digest_of(writer.take());
}

cache::Digest work_of(const Config& config, const LaunchList& list, const Request& request) {
  stored::Description description = describe(config.to_json(), list, request);
  cache::Writer work;
  work(description);
  for (const auto& any : list.steps()) {
    const auto* step = std::get_if<LaunchList::Step>(&any);
    for (const ArgumentData& argument :
         step != nullptr ? step->arguments.span() : std::span<const ArgumentData>()) {
      if (argument.type.kind != ArgumentKind::object) continue;
      std::string bytes(reinterpret_cast<const char*>(argument.bits), argument.type.item_size);
      for (const auto& [offset, address] : list.patches_for(bytes)) {
        work(offset, address.base, address.index, address.offset);
        bytes.replace(offset, sizeof(void*), sizeof(void*), '\0');
      }
      work(bytes);
    }
  }
  return cache::digest_of(work.take());
}

void write_first_kernels(cache::Writer& key, const Overload& overload, const Request& request) {
  Launch launch;
  key(KernelList(LaunchList(*overload.defaults->peek(request, launch).candidate, request)).digest());
}

void OpDependencies::add(const Config& config, const LaunchList& list, const Request& request) {
  stored::Description description = describe(config.to_json(), list, request);
  for (std::shared_ptr<Program>& kernel : list.programs()) add(std::move(kernel));
  const cache::Digest work = work_of(config, list, request);
  const std::lock_guard lock(mutex_);
  works_.push_back(work);
  descriptions_.push_back(std::move(description));
}

void OpDependencies::add(std::shared_ptr<Program> kernel) {
  const std::lock_guard lock(mutex_);
  kernels_.insert(std::move(kernel));
}

stored::OpDependencies OpDependencies::finish(const stored::Record* earlier) const {
  stored::OpDependencies all = earlier != nullptr ? earlier->dependencies : stored::OpDependencies();
  all.descriptions.insert(all.descriptions.end(), descriptions_.begin(), descriptions_.end());
  for (const auto& program : kernels_) {
    stored::KernelDependency& kernel =
        all.kernels.emplace_back(stored::KernelDependency{program->name(), source_of(*program)});
    for (const auto& binary : binaries_of(*program)) {
      cache::merge(kernel.headers, binary->manifest);
      // Other hosts will find this tuning's record, and then need its binaries.
      program->runtime->cache.share(binary->query);
    }
    // The compiler's build stands for its own.
    std::erase_if(kernel.headers,
                  [](const cache::Dependency& file) { return file.base == cache::Dependency::Base::system; });
  }
  return all;
}

std::optional<std::string> change_since(const stored::Record& record, const Overload& overload,
                                        const Request& request) {
  const frontend::Definition& definition = overload.program.definition;
  std::vector<std::shared_ptr<Program>> launched;
  if (overload.body && record.dependencies.descriptions.empty()) return "it is not an op's";
  for (const stored::Description& then : record.dependencies.descriptions) {
    const auto point = point_of(definition, {.config = then.config});
    // A body need not be able to describe what its `require` rules out.
    if (!overload.body || !point || overload.rules_out(*point, request)) continue;
    const Candidate config(overload, frontend::config_at(definition, *point));
    const LaunchList list(config, request);
    const stored::Description now = describe(then.config, list, request);
    if (now.kernels != then.kernels)
      return fmt::format("a kernel of {} has changed", to_string(config.config));
    if (now.arguments == then.arguments && now.steps != then.steps)
      return fmt::format("the launches of {} have changed", to_string(config.config));
    for (std::shared_ptr<Program>& program : list.programs()) {
      if (std::ranges::count(launched, program) == 0) launched.push_back(std::move(program));
    }
  }
  for (const stored::KernelDependency& kernel : record.dependencies.kernels) {
    std::optional<bool> is_same = is_among(kernel, launched);
    if (!is_same) is_same = is_among(kernel, overload.program.runtime->programs());
    if (!is_same.value_or(false)) return fmt::format("{} or one of its headers has changed", kernel.name);
  }
  return std::nullopt;
}

}  // namespace hone::dispatch
