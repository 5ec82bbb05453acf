#include "engine/worker/program/server.h"

#include <hone/error.h>
#include <poll.h>

#include <filesystem>

#include "backends/compilers.h"
#include "backends/registry.h"
#include "engine/trial/local_runner.h"
#include "engine/worker/channel.h"
#include "engine/worker/program/compiling.h"
#include "engine/worker/protocol.h"

namespace hone::worker {
namespace {

bool wait_for(short events) {
  pollfd socket{socket_number, events};
  return cache::uninterrupted([&] { return poll(&socket, 1, -1); }) > 0;
}

/// If the library has gone, the next receive says so.
void reply(MessageType type, std::string_view body = {}) {
  send_message(socket_number, type, body, -1, wait_for);
}

class Server {
 public:
  void handle(Message message) {
    const bool expects_reply =
        message.type != MessageType::open_device && message.type != MessageType::attach;
    const auto fail = [&](const std::exception& error) {
      if (expects_reply) return reply(MessageType::failure, error.what());
      if (!problem_) problem_ = error.what();
    };
    // Any other exception ends the process, and is reported as the crash that it is.
    try {
      dispatch(std::move(message));
    } catch (const Error& error) {
      fail(error);
    } catch (const trial::Unavailable& error) {
      fail(error);
    }
  }

 private:
  void dispatch(Message message) {
    switch (message.type) {
      case MessageType::compile: return compile(cache::decode<CompileOrder>(message.body));
      case MessageType::open_device: return open_device(cache::decode<hone::Device>(message.body));
      case MessageType::attach:
        return attach(cache::decode<std::vector<trial::TensorSpec>>(message.body), std::move(message.file));
      case MessageType::trial: return run_trial(cache::decode<TrialRequest>(message.body));
      case MessageType::detach: detach(); return reply(MessageType::answer);
      default: return reply(MessageType::failure, "the worker was sent an answer in place of a request");
    }
  }

  void compile(const CompileOrder& order) {
    // A worker is only ever asked for one kind.
    if (!compiler_) compiler_ = backend::open_compiler(order.kind);
    std::error_code ignored;
    std::filesystem::current_path(order.working_folder, ignored);
    const auto starting = [] { reply(MessageType::started); };
    reply(MessageType::answer,
          cache::encode(compile_with_manifest(*compiler_, order.request, order.folders, starting)));
  }

  void open_device(hone::Device device) {
    problem_.reset();
    device_ = &backend::open_device(device);
    // This makes a GPU's context, while the library is still compiling.
    device_->create_stream();
  }

  void attach(std::vector<trial::TensorSpec> specs, cache::Descriptor file) {
    detach();
    if (device_ == nullptr) return;
    problem_.reset();
    runner_.emplace(*device_,
                    std::make_shared<trial::Snapshot>(trial::Layout(std::move(specs)), std::move(file),
                                                      trial::Mapping::Pages::at_once));
  }

  void detach() {
    runner_.reset();
    artifacts_.clear();
  }

  void run_trial(TrialRequest request) {
    if (!runner_) throw trial::Unavailable(problem_.value_or("the worker has no snapshot"));
    if (request.artifact)
      artifacts_.push_back(std::make_shared<backend::Artifact>(std::move(*request.artifact)));
    const trial::Call call{artifacts_.at(request.artifact_number), request.geometry,
                           std::move(request.parameters)};
    reply(MessageType::started);
    using Step = TrialRequest::Step;
    trial::Outcome outcome = request.step == Step::set_reference ? runner_->set_reference(call)
                             : request.step == Step::check       ? runner_->check(call)
                                                                 : runner_->time(call, request.runs);
    reply(MessageType::answer, cache::encode(TrialAnswer{std::move(outcome), runner_->is_tainted()}));
  }

  std::unique_ptr<backend::Compiler> compiler_;
  backend::Device* device_ = nullptr;
  std::optional<trial::LocalRunner> runner_;
  std::vector<std::shared_ptr<const backend::Artifact>> artifacts_;
  /// Why a request that has no answer failed.
  std::optional<std::string> problem_;
};

}  // namespace

void serve() {
  Server server;
  while (std::optional<Message> message = receive_message(socket_number, wait_for))
    server.handle(std::move(*message));
}

}  // namespace hone::worker
