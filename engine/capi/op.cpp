// Ops whose bodies are C functions.
#include <fmt/format.h>

#include <forward_list>

#include "engine/capi/arguments.h"
#include "engine/capi/modifiers.h"
#include "frontend/types/layout.h"

struct hone_run {
  hone::Run& run;
  /// The first. It cannot pass through the body, so it is thrown again once that has returned.
  std::exception_ptr error;
  std::forward_list<std::string> texts;
};

namespace hone::capi {
namespace {

using Parameter = detail::OpBody::Parameter;

Parameter parameter_from(const hone_parameter& given) {
  const auto of = [&](Parameter::Kind kind) {
    const Element element = element_from(given.dtype, kind != Parameter::Kind::value);
    return Parameter{kind, element.dtype, element.size};
  };
  switch (given.kind) {
    case HONE_TAKES_TENSOR: return {};
    case HONE_TAKES_POINTER: return of(Parameter::Kind::pointer);
    case HONE_TAKES_CONST_POINTER: return of(Parameter::Kind::pointer_to_const);
    case HONE_TAKES_VALUE: return of(Parameter::Kind::value);
    default: refuse_number("the kind of a parameter", given.kind, "HONE_TAKES_");
  }
}

/// For any parameter but a tensor.
hone_arg body_argument(const Parameter& parameter, const void* bytes) {
  const hone_dtype dtype = to_c(parameter.dtype, parameter.size);
  const auto take = [&]<class T>(T) { return detail::OpBody::take<T>({}, bytes); };
  if (parameter.kind != Parameter::Kind::value) {
    const hone_arg pointer = hone_arg_pointer(take(static_cast<void*>(nullptr)), dtype);
    return parameter.kind == Parameter::Kind::pointer ? pointer : hone_arg_readonly(pointer);
  }
  if (parameter.dtype == DType::f32) return hone_arg_float(take(0.0F));
  if (parameter.dtype == DType::f64) return hone_arg_double(take(0.0));
  if (parameter.dtype != DType::boolean && !is_integer(parameter.dtype)) return hone_arg_value(bytes, dtype);
  const std::uint64_t bits = bits_at(bytes, {parameter.dtype, static_cast<std::uint16_t>(parameter.size)});
  if (parameter.dtype == DType::boolean) return hone_arg_bool(bits != 0);
  return is_signed_integer(parameter.dtype) ? hone_arg_int(static_cast<std::int64_t>(bits))
                                            : hone_arg_uint(bits);
}

/// An `OpBody::function`.
struct BodyCall {
  struct View {
    Tensor tensor;
    hone_tensor for_c = to_c(tensor);
  };

  void operator()(Run& run, const ArgumentData* arguments, void* const* bytes) const {
    // The engine refuses an op with more parameters than a launch takes, so these are small.
    auto* const args = static_cast<hone_arg*>(__builtin_alloca(parameters.size() * sizeof(hone_arg)));
    auto* const views = static_cast<View*>(__builtin_alloca(parameters.size() * sizeof(View)));
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].kind != Parameter::Kind::tensor) {
        args[i] = body_argument(parameters[i], bytes[i]);
        continue;
      }
      const View* view = new (views + i) View{detail::OpBody::take<Tensor>(arguments[i], bytes[i])};
      args[i] = hone_arg_tensor(&view->for_c);
      if (view->tensor.readonly()) args[i] = hone_arg_readonly(args[i]);
    }
    hone_run handle{run};
    const hone_status status = body(context.get(), &handle, args);
    if (handle.error) std::rethrow_exception(handle.error);
    if (status != HONE_OK)
      throw Stopped(fmt::format("{}: its body returned the status {}", signature, status));
  }

  std::string signature;
  std::vector<Parameter> parameters;
  hone_body_fn body;
  std::shared_ptr<void> context;
};

/// `guarded`, for what a body does with its Run.
template <class Action>
hone_status in_body(const char* function, hone_run* handle, const Action& action) {
  return guarded(function, [&] {
    if (need(handle, "run").error) std::rethrow_exception(handle->error);
    try {
      try {
        action(handle->run);
      } catch (const Misuse& error) {
        throw ArgumentError(fmt::format("{}: {}", function, error.what()));
      }
    } catch (...) {
      handle->error = std::current_exception();
      throw;
    }
  });
}

}  // namespace
}  // namespace hone::capi

using namespace hone::capi;

hone_status hone_op_create(const hone_engine* engine, const char* signature, const hone_parameter* parameters,
                           size_t parameter_count, const char* const* directives, size_t directive_count,
                           hone_body_fn body, void* context, hone_release_fn release, hone_kernel** op) {
  return guarded(__func__, [&] {
    const auto owned = own_context(context, release);
    hone_kernel*& made = cleared(op, "op");
    const std::string name(need_text(signature, "signature"));
    hone::detail::OpBody erased;
    for (const hone_parameter& parameter : need_array(parameters, parameter_count, "parameters"))
      erased.parameters.push_back(parameter_from(parameter));
    erased.function = BodyCall{name, erased.parameters, &need(body, "body"), owned};
    std::vector<std::string> lines;
    for (const char* directive : need_array(directives, directive_count, "directives"))
      lines.emplace_back(need_text(directive, "directive"));
    made = new hone_kernel{need(engine, "engine").engine.make_op(name, lines, std::move(erased))};
  });
}

hone_status hone_run_int(hone_run* run, const char* name, int64_t* value) {
  return in_body(__func__, run, [&](const hone::Run& own) {
    const hone::Value& found = own[need_text(name, "name")];
    need(value, "value") =
        found.kind() == hone::Value::Kind::boolean ? int64_t{found.as_bool()} : found.as_int();
  });
}

hone_status hone_run_double(hone_run* run, const char* name, double* value) {
  return in_body(__func__, run, [&](const hone::Run& own) {
    need(value, "value") = own[need_text(name, "name")].as_double();
  });
}

hone_status hone_run_json(hone_run* run, const char* name, const char** json) {
  return in_body(__func__, run, [&](const hone::Run& own) {
    need(json, "json") = run->texts.emplace_front(own[need_text(name, "name")].to_json()).c_str();
  });
}

hone_status hone_run_device(hone_run* run, hone_device* device) {
  return in_body(__func__, run, [&](const hone::Run& own) { need(device, "device") = to_c(own.device()); });
}

hone_status hone_run_scratch(hone_run* run, hone_dtype dtype, int32_t ndim, const int64_t* shape,
                             hone_tensor* tensor) {
  return in_body(__func__, run, [&](hone::Run& own) {
    hone_tensor& made = need(tensor, "tensor");
    if (ndim < 0 || ndim > hone::max_rank)
      throw Misuse(fmt::format("'ndim' is {}, and must be from 0 to {}", ndim, hone::max_rank));
    const int64_t item_size = element_from(dtype).size;
    // Any address will do for the check.
    const int64_t count = hone::detail::check_layout(
        run, static_cast<size_t>(item_size), need_array(shape, static_cast<size_t>(ndim), "shape"), {});
    made = hone_make_tensor(own.scratch(hone::DType::u8, {count * item_size}).data(), to_c(own.device()),
                            dtype, ndim, shape);
  });
}

hone_status hone_run_fill(hone_run* run, const hone_arg* tensor, uint8_t byte) {
  return in_body(__func__, run, [&](hone::Run& own) {
    ArgumentData filled;
    if (!read_single(need(tensor, "tensor"), filled) || filled.type.kind != ArgumentData::Kind::tensor)
      throw Misuse("'tensor' is neither a tensor nor a buffer");
    own.fill(hone::detail::OpBody::take<hone::Tensor>(filled, nullptr), byte);
  });
}

hone_status hone_run_launch(hone_run* run, const hone_kernel* kernel, const hone_arg* args, size_t count,
                            const hone_modifier* modifiers, size_t modifier_count) {
  return in_body(__func__, run, [&](hone::Run& own) {
    const hone::Kernel changed = modified(kernel, modifiers, modifier_count);
    own.launch_list(changed, Arguments(changed.name(), args, count).list());
  });
}

hone_status hone_run_refuse(hone_run* run, const char* message) {
  return in_body(__func__, run, [&](const hone::Run&) {
    throw hone::ArgumentError(std::string(need_text(message, "message")));
  });
}
