#include "engine/op/body.h"

#include <algorithm>

#include "cache/io/heartbeat.h"
#include "frontend/directives/load.h"

namespace hone::detail {
namespace {

using Parameter = OpBody::Parameter;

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

}  // namespace

std::shared_ptr<void> Body::lend(const std::shared_ptr<Body>& body) {
  return {body.get(), [owner = body](Body* ending) mutable {
            // Both go after the lock. The second must go now, since `Workload::lease` keeps this closure.
            const std::shared_ptr<Body> kept = std::move(owner);
            decltype(function) taken;
            const cache::Heartbeat uninterrupted({});
            const KeyLock lock = ending->lock();
            taken.swap(ending->function);
          }};
}

frontend::Definition define_op(std::string_view signature, const OpBody& body,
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
  frontend::Definition definition =
      frontend::load_definition({"op", text}, names[0], {.directives = directives, .is_op = true});
  for (std::size_t i = 0; i < body.parameters.size(); ++i)
    definition.rules[i].sees_strides = body.parameters[i].kind == Parameter::Kind::tensor;
  return definition;
}

BoundBody::BoundBody(Body& its_body, const frontend::Scope& scope, const Request& request) : body(its_body) {
  for (std::size_t i = 0; i < request.arguments.size(); ++i) {
    const Parameter& parameter = body.parameters[i];
    const ArgumentData::Type& given = request.arguments[i].type;
    if (parameter.kind != Parameter::Kind::tensor) {
      types.push_back({parameter.dtype, parameter.kind != Parameter::Kind::value,
                       parameter.kind == Parameter::Kind::pointer_to_const, parameter.size});
    } else if (given.kind == ArgumentKind::tensor) {
      types.push_back({given.dtype, true, given.readonly, given.item_size});
    } else {
      frontend::refuse_argument(*scope.definition, i,
                                fmt::format("takes a tensor, but was given {}; give it an 'extent', or "
                                            "change the type of the body's parameter",
                                            frontend::describe(request.arguments[i])));
    }
  }
  packing = checked_packing(scope, types, request);
}

}  // namespace hone::detail
