#include "engine/shipping/targets.h"

#include <fmt/ranges.h>

#include <charconv>
#include <set>

#include "backends/architectures.h"
#include "backends/registry.h"

namespace hone::detail {
namespace {

/// For a GPU of no particular model. It makes no difference to what is built.
constexpr int any_processors = 128;

class DescribedDevice final : public backend::Device {
  using Stream = backend::StreamHandle;

 public:
  explicit DescribedDevice(backend::DeviceInfo info) : info_(std::move(info)) {}

  const backend::DeviceInfo& info() const override { return info_; }

  void* allocate(std::size_t /*bytes*/) override { refuse(); }
  void release(void* /*memory*/) noexcept override {}
  std::size_t free_memory() override { refuse(); }
  void upload(void* /*to*/, const void* /*host*/, std::size_t /*bytes*/, Stream /*stream*/) override {
    refuse();
  }
  void download(void* /*host*/, const void* /*from*/, std::size_t /*bytes*/, Stream /*stream*/) override {
    refuse();
  }
  void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/, Stream /*stream*/) override {
    refuse();
  }
  void fill(void* /*to*/, std::uint8_t /*byte*/, std::size_t /*bytes*/, Stream /*stream*/) override {
    refuse();
  }
  std::shared_ptr<CUstream_st> create_stream() override { refuse(); }
  void synchronize(Stream /*stream*/) override { refuse(); }
  bool is_capturing(Stream /*stream*/) override { refuse(); }
  std::unique_ptr<backend::Function> load(const backend::Artifact& /*artifact*/) override { refuse(); }
  std::vector<double> time(int /*runs*/, const std::function<void()>& /*reset*/,
                           const std::function<void()>& /*run*/, bool /*cold*/, Stream /*stream*/) override {
    refuse();
  }

  [[noreturn]] static void refuse() { throw DeviceError("the kernels of a Builder's engine cannot run"); }

 private:
  backend::DeviceInfo info_;
};

/// A model's name ends with them: "NVIDIA H200, 132 processors", or "…, 16 of them in a green context".
int processors_of(std::string_view model) {
  int count = any_processors;
  if (const std::size_t comma = model.rfind(", "); comma != std::string_view::npos)
    std::from_chars(model.begin() + comma + 2, model.end(), count);
  return count;
}

backend::CompilerInfo find_nvrtc(const backend::DeviceInfo& device = {}) {
  return backend::describe_compiler(Device::Kind::cuda, device);
}

int capability_of(const std::string& name) {
  int cc = 0;
  if (name.starts_with("sm_")) std::from_chars(name.data() + 3, name.data() + name.size(), cc);
  const std::string target = backend::describe_architecture(cc).target;
  if (cc > 0 && (name == target || name + "a" == target)) return cc;
  throw ConfigError(fmt::format("'{}' is no architecture that hone builds for; give {}", name,
                                cc >= 10 ? target : "one such as sm_80 or sm_90a, or all"));
}

/// Without any NVRTC, a kernel for nvcc can still be built, and the others say what they lack.
void check_known(int cc, const backend::CompilerInfo& usual) {
  if (usual.build.empty()) return;
  const backend::DeviceInfo device = backend::describe_architecture(cc);
  // Another NVRTC of this host may have it.
  const backend::CompilerInfo own = find_nvrtc(device);
  if (!own.build.empty() && std::ranges::count(backend::architectures_of(own.libraries[0]), cc) != 0) return;
  std::vector<std::string> known;
  for (const int other : backend::architectures_of(usual.libraries[0]))
    known.push_back(backend::describe_architecture(other).target);
  throw DeviceError(fmt::format("{} cannot compile for {}; it knows {}. HONE_NVRTC chooses another NVRTC",
                                usual.libraries[0], device.target, fmt::join(known, ", ")));
}

Settings for_building(Settings settings) {
  // The bundle is made of the binaries that are in memory at the end.
  settings.max_binaries = 0;
  return settings;
}

}  // namespace

std::vector<int> choose_architectures(const std::vector<std::string>& names) {
  if (names.empty()) throw ConfigError("name an architecture to build for, such as sm_90a");
  std::set<int> chosen;
  for (const std::string& name : names) {
    if (name != "all") chosen.insert(capability_of(name));
  }
  const backend::CompilerInfo usual = find_nvrtc();
  for (const int cc : chosen) check_known(cc, usual);
  if (std::ranges::count(names, "all") != 0) {
    if (usual.build.empty()) throw DeviceError("there is no compiler: " + usual.problem);
    for (const int cc : backend::architectures_of(usual.libraries[0])) chosen.insert(cc);
  }
  return {chosen.begin(), chosen.end()};
}

TargetRuntime::TargetRuntime(Settings given) : Runtime(for_building(std::move(given))) {}

Device TargetRuntime::device_for(int cc, const std::string& model) {
  const auto is_it = [&](const auto& device) {
    return device->info().cc == cc && device->info().model == model;
  };
  const auto index = static_cast<int>(std::ranges::find_if(devices_, is_it) - devices_.begin());
  if (index == std::ssize(devices_)) {
    if (index > UINT8_MAX)
      throw ConfigError("a bundle is for at most 256 models of GPU; build for fewer architectures at a time");
    backend::DeviceInfo info = backend::describe_architecture(cc);
    info.model = model;
    info.processors = processors_of(model);
    devices_.push_back(std::make_unique<DescribedDevice>(std::move(info)));
  }
  return Device::cuda(index);
}

backend::Device& TargetRuntime::open(Device device) {
  if (!device.is_cuda() || device.index >= devices_.size()) DescribedDevice::refuse();
  return *devices_[device.index];
}

worker::Compiled TargetRuntime::compile(Device device, const backend::CompileRequest& request,
                                        const cache::Folders& folders,
                                        const worker::CompileOptions& options) {
  worker::Compiled compiled = Runtime::compile(device, request, folders, options);
  if (!compiled.cacheable && compiled.failure <= worker::Compiled::Failure::refused)
    throw DeviceError(fmt::format("the headers of {} kept changing while it compiled", request.name));
  return compiled;
}

}  // namespace hone::detail
