#include "engine/dispatch/body.h"

#include <algorithm>

#include "cache/io/heartbeat.h"
#include "engine/dispatch/scratch.h"
#include "engine/dispatch/strides.h"

namespace hone::dispatch {
namespace {

using Parameter = detail::OpBody::Parameter;

/// More than any device has, and far from overflowing.
constexpr std::uint64_t max_scratch_bytes = std::uint64_t{1} << 54;

std::atomic<std::uint64_t> bodies = 0;

std::string type_of(const Parameter& parameter) {
  const std::string_view base = parameter.dtype != DType::opaque ? frontend::to_cpp(parameter.dtype)
                                : parameter.size == 0            ? "void"
                                                                 : "Struct";
  switch (parameter.kind) {
    case Parameter::Kind::value: return std::string(base);
    case Parameter::Kind::pointer_to_const: return fmt::format("const {}*", base);
    default: return fmt::format("{}*", base);
  }
}

/// The op's name, then those of its parameters.
std::vector<std::string> names_in(std::string_view signature, std::size_t count) {
  const frontend::Location where{fmt::format("op '{}'", signature)};
  const std::string text(signature);
  std::vector<std::string> names;
  std::string shape;
  for (const frontend::Token& token : frontend::tokenize(text)) {
    if (token.is_identifier()) names.emplace_back(token.text);
    shape += token.is_identifier() ? "n" : token.text;
  }
  if (shape == "n") {
    for (std::size_t i = 0; i < count; ++i) names.push_back(fmt::format("arg{}", i));
  } else if (shape != fmt::format("n({})", fmt::join(std::vector(count, 'n'), ","))) {
    frontend::fail(where,
                   "write a name, then in parentheses a name for each of the {} parameters that its body "
                   "takes after the Run, as in 'reduce(sum, x, n)'",
                   count);
  }
  for (auto name = names.begin() + 1; name != names.end(); ++name) {
    if (std::count(names.begin() + 1, name, *name) > 0)
      frontend::fail(where, "two parameters are named '{}'", *name);
  }
  return names;
}

bool has_no_gaps(const Tensor& tensor) {
  // Each axis must step over exactly the axes with smaller strides.
  std::int64_t covered = 1;
  while (covered < tensor.size()) {
    const std::int64_t before = covered;
    for (std::size_t axis = 0; axis < tensor.shape().size() && covered == before; ++axis) {
      if (tensor.strides()[axis] == covered) covered *= tensor.shape()[axis];
    }
    if (covered == before) return false;
  }
  return true;
}

}  // namespace

Body::Body(detail::OpBody body) : OpBody(std::move(body)), number(++bodies) {}

std::shared_ptr<void> Body::lend(const std::shared_ptr<Body>& body) {
  std::shared_ptr<void> lease(body.get(), [owner = body](Body* ending) mutable {
    // Both go after the lock. The second must go now, since the body's own `lease` keeps this closure.
    const std::shared_ptr<Body> kept = std::move(owner);
    decltype(function) taken;
    const cache::Heartbeat uninterrupted({});
    const KeyLock lock = ending->lock();
    taken.swap(ending->function);
  });
  body->lease = lease;
  return lease;
}

frontend::Definition define_op(std::string_view signature, const detail::OpBody& body,
                               const std::vector<std::string>& directives) {
  const std::vector<std::string> names = names_in(signature, body.parameters.size());
  std::vector<std::string> parameters;
  parameters.reserve(body.parameters.size());
  for (std::size_t i = 0; i < body.parameters.size(); ++i)
    parameters.push_back(type_of(body.parameters[i]) + " " + names[i + 1]);
  // This text is in the keys of records, so a change to it orphans them.
  const std::string text =
      fmt::format("// An op.\n#pragma hone grid 1\n#pragma hone block 1\n__global__ void {}({}) {{}}\n",
                  names[0], fmt::join(parameters, ", "));
  frontend::Definition definition({"op", text}, names[0], {.directives = directives, .is_op = true});
  for (std::size_t i = 0; i < body.parameters.size(); ++i)
    definition.rules[i].sees_strides = body.parameters[i].kind == Parameter::Kind::tensor;
  return definition;
}

CompiledKernel instance_of_body(const Overload& overload, const Request& request) {
  backend::Artifact artifact;
  for (std::size_t i = 0; i < request.arguments.size(); ++i) {
    const Parameter& parameter = overload.program.body->parameters[i];
    const ArgumentData::Type& given = request.arguments[i].type;
    if (parameter.kind != Parameter::Kind::tensor) {
      artifact.parameters.push_back({parameter.dtype, parameter.kind != Parameter::Kind::value,
                                     parameter.kind == Parameter::Kind::pointer_to_const, parameter.size});
    } else if (given.kind == ArgumentKind::tensor) {
      artifact.parameters.push_back({given.dtype, true, given.readonly, given.item_size});
    } else {
      frontend::refuse_argument(overload.program.definition, i,
                                fmt::format("takes a tensor, but was given {}; give it an 'extent', or "
                                            "change the type of the body's parameter",
                                            frontend::describe(request.arguments[i])));
    }
  }
  CompiledKernel compiled{std::make_shared<Binary>(),
                          checked_packing(overload.scope, artifact.parameters, request)};
  compiled.binary->content.artifact = std::move(artifact);
  return compiled;
}

Overrides overrides_within(const Overload& overload, backend::StreamHandle stream, const Overrides& its_own) {
  const unsigned geometry =
      its_own.present & (Overrides::has_grid | Overrides::has_block | Overrides::has_shared);
  return {.present = static_cast<std::uint8_t>(geometry | Overrides::has_device |
                                               (stream != nullptr ? Overrides::has_stream : 0)),
          .mode = overload.mode == TuneMode::cached_only ? TuneMode::cached_only : TuneMode::off,
          .device = overload.device,
          .stream = stream,
          .geometry = its_own.geometry};
}

void BodyVisitor::run() {
  const Overload& overload = candidate_.overload;
  Launch launch;
  launch.point_at(request_.arguments);
  overload.body->packing.apply(request_.inputs(), launch);
  Run run(*this);
  overload.program.body->function(run, request_.arguments.data(), launch.parameters);
}

void* BodyVisitor::reserve(const Dims& shape, std::size_t item_size) {
  std::uint64_t bytes = item_size;
  for (const std::int64_t dimension : shape) {
    if (dimension < 0) refuse(fmt::format("asks for scratch with a dimension of {}", dimension));
    if (__builtin_mul_overflow(bytes, dimension, &bytes)) bytes = UINT64_MAX;
  }
  if (bytes > max_scratch_bytes - scratch_bytes_)
    refuse(fmt::format("asks for more scratch than any device has, with the shape [{}]",
                       fmt::join(shape, ", ")));
  const std::uint64_t address = scratch_ + scratch_bytes_;
  scratch_bytes_ += Scratch::align(bytes);
  on_scratch(address, bytes);
  return reinterpret_cast<void*>(address);
}

void BodyVisitor::fill(const Tensor& tensor, std::uint8_t byte) {
  if (tensor.readonly()) refuse("fills read-only memory");
  if (!has_no_gaps(tensor))
    refuse("fills a tensor that has gaps or negative strides; launch a kernel for that");
  if (tensor.device() != candidate_.overload.device) {
    refuse(fmt::format("fills a tensor on {}, but the op is on {}", to_string(tensor.device()),
                       to_string(candidate_.overload.device)));
  }
  on_fill(reinterpret_cast<std::uintptr_t>(tensor.data()),
          static_cast<std::uint64_t>(tensor.size()) * tensor.item_size(), byte);
}

void BodyVisitor::launch(Dispatcher& kernel, const Overrides& its_own, std::span<ArgumentData> arguments,
                         unsigned kinds) {
  Dispatcher& tuned = with_tunables(kernel);
  if (arguments.size() != kernel.program().definition.passed.size()) kernel.refuse_count(arguments.size());
  if ((kinds &
       (static_cast<unsigned>(ArgumentKind::pointer) | static_cast<unsigned>(ArgumentKind::object))) != 0) {
    check_bare_addresses(candidate_.overload.program.definition, request_.arguments,
                         kernel.program().definition, arguments);
  }
  on_launch(kernel, tuned, overrides_within(candidate_.overload, request_.overrides.stream.handle(), its_own),
            arguments, kinds);
}

Dispatcher& BodyVisitor::with_tunables(Dispatcher& kernel) const {
  std::uint64_t storage[1];
  TableKey key(storage);
  key.push(reinterpret_cast<std::uintptr_t>(&kernel));
  if (Dispatcher* known = candidate_.kernels->find(key)) return *known;

  Program& program = kernel.program();
  const Program& op = candidate_.overload.program;
  if (program.runtime != op.runtime)
    throw ConfigError(
        fmt::format("{}: its body launches {}, which another Engine loaded", op.name(), program.name()));
  if (program.body) {
    throw ConfigError(fmt::format("{}: its body launches {}, which is an op too; call that op's body instead",
                                  op.name(), program.name()));
  }
  // The table keeps the program alive, so that no other can come to have this address.
  return candidate_.kernels->insert(
      key, std::shared_ptr<Dispatcher>(program.shared_from_this(), &kernel.within(candidate_.config)));
}

void BodyVisitor::refuse(const std::string& problem) const {
  throw ArgumentError(fmt::format("{}: its body {}", candidate_.overload.program.name(), problem));
}

}  // namespace hone::dispatch
