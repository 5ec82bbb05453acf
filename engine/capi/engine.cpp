// Settings and engines.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <ranges>

#include "engine/api/setting_variables.h"
#include "engine/capi/handles.h"
#include "engine/capi/trial_view.h"
#include "engine/capi/types.h"

struct hone_settings {
  /// The text of every setting by its name; empty for the default.
  std::map<std::string, std::string, std::less<>> texts;
  /// Only its functions count.
  hone::Settings callbacks;
};

namespace hone::capi {
namespace {

static_assert(HONE_LOG_ERROR == static_cast<int>(LogLevel::error) &&
              HONE_LOG_WARN == static_cast<int>(LogLevel::warn) &&
              HONE_LOG_INFO == static_cast<int>(LogLevel::info) &&
              HONE_LOG_DEBUG == static_cast<int>(LogLevel::debug));

/// "cache_dir" for HONE_CACHE_DIR.
std::string setting_of(std::string_view variable) {
  std::string name(variable.substr(std::string_view("HONE_").size()));
  // The application's locale must play no part.
  for (char& letter : name)
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return name;
}

hone_status create_settings(const char* function, hone_settings** settings, bool from_environment) {
  return guarded(function, [&] {
    hone_settings*& made = cleared(settings, "settings");
    auto fresh = std::make_unique<hone_settings>();
    detail::read_settings([&](const char* variable) {
      const char* text = from_environment ? std::getenv(variable) : nullptr;
      fresh->texts[setting_of(variable)] = text != nullptr ? text : "";
      return text;
    });
    made = fresh.release();
  });
}

Settings settings_from(const hone_settings& given) {
  Settings settings = detail::read_settings(
      [&](const char* variable) { return given.texts.at(setting_of(variable)).c_str(); });
  settings.on_log = given.callbacks.on_log;
  settings.on_progress = given.callbacks.on_progress;
  settings.on_wait = given.callbacks.on_wait;
  settings.scratch = given.callbacks.scratch;
  return settings;
}

bool report_progress(hone_progress_fn report, void* context, const Progress& now) {
  const TrialView latest(now.latest);
  std::optional<TrialView> best;
  if (now.best) best.emplace(*now.best);
  const hone_progress progress{.kernel = now.kernel.c_str(),
                               .device = to_c(now.device),
                               .done = now.done,
                               .expected = now.expected,
                               .seconds = now.seconds,
                               .latest = &latest,
                               .best = best ? &*best : nullptr,
                               .finished = now.finished};
  return report(context, &progress);
}

}  // namespace
}  // namespace hone::capi

using namespace hone::capi;

hone_status hone_settings_create(hone_settings** settings) {
  return create_settings(__func__, settings, false);
}

hone_status hone_settings_from_environment(hone_settings** settings) {
  return create_settings(__func__, settings, true);
}

hone_status hone_settings_set(hone_settings* settings, const char* name, const char* value) {
  return guarded(__func__, [&] {
    auto& texts = need(settings, "settings").texts;
    const auto found = texts.find(need_text(name, "name"));
    if (found == texts.end()) {
      throw hone::ConfigError(
          fmt::format("there is no setting '{}', only: {}", name, fmt::join(texts | std::views::keys, ", ")));
    }
    need(value, "value");
    hone::detail::read_settings(
        [&](const char* variable) { return setting_of(variable) == name ? value : nullptr; });
    found->second = value;
  });
}

void hone_settings_destroy(hone_settings* settings) { delete settings; }

hone_status hone_settings_on_log(hone_settings* settings, hone_log_fn log, void* context,
                                 hone_release_fn release) {
  return guarded(__func__, [&] {
    const auto owned = own_context(context, release);
    auto& on_log = need(settings, "settings").callbacks.on_log = nullptr;
    if (log == nullptr) return;
    on_log = [=](hone::LogLevel level, std::string_view message) {
      log(owned.get(), static_cast<int32_t>(level), std::string(message).c_str());
    };
  });
}

hone_status hone_settings_on_progress(hone_settings* settings, hone_progress_fn progress, void* context,
                                      hone_release_fn release) {
  return guarded(__func__, [&] {
    const auto owned = own_context(context, release);
    auto& on_progress = need(settings, "settings").callbacks.on_progress = nullptr;
    if (progress == nullptr) return;
    on_progress = [=](const hone::Progress& now) {
      if (!report_progress(progress, owned.get(), now))
        throw Stopped(now.kernel + ": the callback of hone_settings_on_progress stopped its tuning");
    };
  });
}

hone_status hone_settings_on_wait(hone_settings* settings, hone_wait_fn wait, void* context,
                                  hone_release_fn release) {
  return guarded(__func__, [&] {
    const auto owned = own_context(context, release);
    auto& on_wait = need(settings, "settings").callbacks.on_wait = nullptr;
    if (wait == nullptr) return;
    on_wait = [=] {
      if (!wait(owned.get())) throw Stopped("the callback of hone_settings_on_wait ended the wait");
    };
  });
}

hone_status hone_settings_scratch(hone_settings* settings, hone_acquire_fn acquire, hone_return_fn give_back,
                                  void* context, hone_release_fn release) {
  return guarded(__func__, [&] {
    const auto owned = own_context(context, release);
    if ((acquire == nullptr) != (give_back == nullptr)) throw Misuse("give both functions, or neither");
    hone::Allocator& scratch = need(settings, "settings").callbacks.scratch = {};
    if (acquire == nullptr) return;
    scratch = {[=](size_t bytes, hone::Device device, const hone::Stream& stream) {
                 return acquire(owned.get(), bytes, to_c(device), stream.handle());
               },
               [=](void* memory, size_t bytes, hone::Device device, const hone::Stream& stream) {
                 give_back(owned.get(), memory, bytes, to_c(device), stream.handle());
               }};
  });
}

hone_status hone_engine_create(const hone_settings* settings, hone_engine** engine) {
  return guarded(__func__, [&] {
    hone_engine*& made = cleared(engine, "engine");
    made = new hone_engine{settings != nullptr ? hone::Engine(settings_from(*settings)) : hone::Engine()};
  });
}

void hone_engine_destroy(hone_engine* engine) { delete engine; }

hone_status hone_engine_wait(const hone_engine* engine) {
  return guarded(__func__, [&] { need(engine, "engine").engine.wait(); });
}

hone_status hone_engine_stat(const hone_engine* engine, int32_t stat, uint64_t* value) {
  return guarded(__func__, [&] {
    const hone::Stats stats = need(engine, "engine").engine.stats();
    const std::array values{stats.compiles, stats.trials, stats.memory_hits, stats.disk_hits,
                            stats.remote_hits};
    if (stat < HONE_STAT_COMPILES || stat > HONE_STAT_REMOTE_HITS)
      refuse_number("'stat'", stat, "HONE_STAT_");
    need(value, "value") = values[static_cast<size_t>(stat - HONE_STAT_COMPILES)];
  });
}
