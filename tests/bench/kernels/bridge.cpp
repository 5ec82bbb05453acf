// As much of hone as bridge.py needs, for ctypes. Each function returns JSON, which has "error" if it failed.
#include <hone/hone.h>

#include <deque>

namespace {

using hone::Value;

/// A kernel with its arguments.
struct Call {
  hone::Kernel kernel;
  std::deque<hone::Tensor> tensors;
  std::deque<double> numbers;
  std::vector<hone::Argument> arguments;
};

std::deque<Call> calls;

template <class Action>
const char* answer(const Action& action) {
  static std::string text;
  try {
    text = Value(action()).to_json();
  } catch (const std::exception& error) {
    text = Value(Value::Object{{"error", error.what()}}).to_json();
  }
  return text.c_str();
}

std::vector<std::string> strings_of(const Value& list) {
  std::vector<std::string> strings;
  for (const Value& item : list.as_list()) strings.push_back(item.as_string());
  return strings;
}

hone::Tensor tensor_of(const Value::Object& given) {
  std::vector<std::int64_t> shape;
  for (const Value& extent : given.at("shape").as_list()) shape.push_back(extent.as_int());
  return {reinterpret_cast<void*>(given.at("address").as_int()),
          hone::parse_dtype(given.at("dtype").as_string()).value_or(hone::DType::opaque),
          shape,
          {},
          hone::Device::cuda()};
}

Value::Object bind(const hone::Config& order) {
  static const hone::Engine engine;
  hone::Kernel kernel = engine.load(order["file"].as_string(), order["name"].as_string(),
                                    {.directives = strings_of(order["directives"])});
  for (const auto& [name, value] : order["options"].as_object()) kernel = kernel.with(name, value);
  if (order.contains("pinned")) kernel = kernel.with(hone::Config::from_json(order["pinned"].as_string()));
  Call& call = calls.emplace_back(Call{kernel});
  for (const Value& argument : order["arguments"].as_list()) {
    if (argument.kind() == Value::Kind::object) {
      call.arguments.emplace_back(call.tensors.emplace_back(tensor_of(argument.as_object())));
    } else {
      call.arguments.emplace_back(call.numbers.emplace_back(argument.as_double()));
    }
  }

  const hone::Plan plan = kernel.prepare_list(call.arguments);
  Value::List trials;
  for (const hone::Trial& trial : plan.trials()) {
    trials.emplace_back(Value::Object{{"config", trial.config.to_json()},
                                      {"status", std::string(to_string(trial.status))},
                                      {"detail", trial.detail},
                                      {"us", trial.time_us},
                                      {"is_default", trial.is_default}});
  }
  return {{"number", calls.size() - 1}, {"config", plan.config().to_json()}, {"trials", trials}};
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const char* bridge_bind(const char* order) {
  return answer([&] { return bind(hone::Config::from_json(order)); });
}

extern "C" [[gnu::visibility("default")]] const char* bridge_launch(int number) {
  return answer([&] {
    calls.at(number).kernel.launch_list(calls.at(number).arguments);
    return Value::Object();
  });
}
