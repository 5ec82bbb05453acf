// hone doctor: tries each compiler, device and cache for real.
#include <fmt/format.h>
#include <hone/hone.h>
#include <unistd.h>

#include "cache/io/files.h"
#include "cache/stores/sealed_store.h"
#include "engine/cli/cache/catalog.h"
#include "engine/cli/commands.h"

namespace hone::cli {
namespace {

namespace fs = std::filesystem;

class Findings {
 public:
  /// `test` returns what it found, or throws the problem and its remedy.
  bool check(const std::string& name, const std::function<std::string()>& test) {
    bool works = true;
    std::string detail;
    try {
      detail = test();
    } catch (const std::exception& error) {
      works = false;
      detail = error.what();
    }
    list.emplace_back(Value::Object{{"name", printable(name)}, {"ok", works}, {"detail", printable(detail)}});
    text += fmt::format("{:<8}{:<18}{}\n", works ? "ok" : "FAILED", name, detail);
    return works;
  }

  Value::List list;
  std::string text;
};

std::string try_compiler(Device device) {
  // No file can be made below this, so nothing is found or left behind.
  const Engine engine({.cache_dir = "/dev/null/none", .log = LogLevel::error});
  const Kernel kernel =
      engine.load(Source{"doctor.cu", "template <int A> __global__ void k(int* x) { *x += 1; }"}, "k",
                  {.directives = {"tune A = 1, 2", "grid 1", "block 1"}});
  Buffer<int> x(device, 1);
  kernel(x);
  if (x.to_vector()[0] != 1)
    throw Error("a test kernel compiled but gave a wrong result; check the driver's installation");
  if (kernel.prepare(x).trials().empty())
    throw Error(
        "kernels compile and run, but no trial could; if the GPU allows one context only, set "
        "HONE_ISOLATE=0");
  return "compiled, tuned and ran a test kernel";
}

void check_privacy(const cache::DiskStore& disk, const Settings& settings) {
  if (!disk.is_open_to_strangers() || !settings.secret.empty()) return;
  throw Error(fmt::format(
      "other users can write in {0}; set HONE_SECRET, or own it and run: chmod -R go-w {0}", disk.folder()));
}

std::string try_folder() {
  const Catalog catalog;
  catalog.disk.create();
  const std::string probe = fmt::format("{}/doctor-{}.partial", catalog.disk.folder(), getpid());
  try {
    cache::replace_file(probe, "probe");
    fs::remove(probe);
  } catch (const std::system_error& error) {
    throw Error(fmt::format("cannot write in {}: {}; set HONE_CACHE_DIR", catalog.disk.folder(),
                            error.code().message()));
  }
  check_privacy(catalog.disk, catalog.settings);
  return fmt::format("{} has {} entries", catalog.disk.folder(), catalog.disk.list().size());
}

std::string try_layer(const fs::path& folder, const Settings& settings) {
  if (access(folder.c_str(), R_OK | X_OK) != 0)
    throw Error(
        fmt::format("cannot read {}; check HONE_CACHE_LAYERS, and the folder's mode", folder.string()));
  const cache::DiskStore disk(folder);
  check_privacy(disk, settings);
  return fmt::format("{} has {} entries", disk.folder(), disk.list().size());
}

std::string try_remote(const Settings& settings) {
  // Enough to reach every node of all but the largest clusters.
  constexpr int probes = 64;
  // Each report ends with its remedy.
  const cache::RedisStore store(cache::RedisAddress::parse(settings.remote),
                                [](const std::string& problem) { throw Error(problem); });
  const std::string token = std::to_string(getpid());
  const cache::Digest key = cache::key_of("doctor");
  store.get(key);
  if (store.try_lease(key, token, std::chrono::seconds(5))) store.release_lease(key, token);
  for (int i = 0; i < probes; ++i) store.get(cache::key_of("doctor", i));
  std::string found = store.address().describe() + " answers";
  if (settings.secret.empty()) throw Error(found + ", but is not used until HONE_SECRET is set");
  cache::SealedStore(store, settings.secret, [&](const std::string& note) { found += "; " + note; }).get(key);
  return found;
}

Answer examine_all() {
  Findings findings;
  Settings settings;
  bool is_sound = findings.check("settings", [&] {
    settings = Settings::from_environment();
    return "the HONE_* variables are well formed";
  });
  std::vector devices{Device::cpu(), Device::cuda(0)};
  for (int ordinal = 1; ordinal < cuda_device_count(); ++ordinal) devices.push_back(Device::cuda(ordinal));
  bool can_launch = false;
  for (const Device device : devices) {
    const bool opens = findings.check(to_string(device), [&] {
      const Buffer<int> probe(device, 1);
      return "the device opens";
    });
    if (!opens) continue;
    const bool compiles =
        findings.check(to_string(device) + " compiler", [&] { return try_compiler(device); });
    can_launch |= compiles || settings.tune == TuneMode::cached_only;
  }
  is_sound &= findings.check("cache", try_folder);
  for (const fs::path& layer : settings.cache_layers)
    is_sound &= findings.check("cache layer", [&] { return try_layer(layer, settings); });
  if (!settings.remote.empty())
    is_sound &= findings.check("remote cache", [&] { return try_remote(settings); });
  return {Value::Object{{"ok", can_launch && is_sound}, {"checks", findings.list}}, findings.text,
          !can_launch ? "no device can run kernels"
          : !is_sound ? "a setting or a cache needs mending"
                      : ""};
}

}  // namespace

void add_doctor_command(CLI::App& program) {
  const auto json = std::make_shared<bool>(false);
  CLI::App& command = *program.add_subcommand(
      "doctor", "Say which compilers, devices and caches work, and how to mend the rest");
  command.add_flag("--json", *json, "Print JSON");
  command.footer(
      "The status is 0 if some device can run kernels and all caches work.\n\nExample:\n  "
      "HONE_REMOTE=redis://cache.example:6379 hone doctor");
  command.callback([json] { print(examine_all(), *json); });
}

}  // namespace hone::cli
