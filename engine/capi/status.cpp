#include "engine/capi/status.h"

#include <cxxabi.h>
#include <fmt/format.h>
#include <pthread.h>

#include <cstdio>
#include <cstdlib>

namespace hone::capi {
namespace {

/// A `thread_local` string would be gone by the time that `atexit` handlers and the destructors of other keys
/// call hone.
pthread_key_t message_key() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, std::free);
    return created;
  }();
  return key;
}

constinit thread_local bool has_failed = false;

hone_status keep(hone_status status, const char* message, const char* function = nullptr) {
  char* kept = nullptr;
  if (asprintf(&kept, "%s%s%s", function != nullptr ? function : "", function != nullptr ? ": " : "",
               message) < 0)
    kept = nullptr;
  std::free(pthread_getspecific(message_key()));
  if (pthread_setspecific(message_key(), kept) != 0) std::free(kept);
  has_failed = true;
  return status;
}

}  // namespace

hone_status status_of_exception(const char* function) {
  try {
    throw;
  } catch (const abi::__forced_unwind&) {
    throw;
  } catch (const Misuse& error) {
    return keep(HONE_ERROR_ARGUMENT, error.what(), function);
  } catch (const SourceError& error) {
    return keep(HONE_ERROR_SOURCE, error.what());
  } catch (const CompileError& error) {
    return keep(HONE_ERROR_COMPILE, error.what());
  } catch (const ArgumentError& error) {
    return keep(HONE_ERROR_ARGUMENT, error.what());
  } catch (const ConfigError& error) {
    return keep(HONE_ERROR_CONFIG, error.what());
  } catch (const DeviceError& error) {
    return keep(HONE_ERROR_DEVICE, error.what());
  } catch (const NotCachedError& error) {
    return keep(HONE_ERROR_NOT_CACHED, error.what());
  } catch (const Stopped& error) {
    return keep(HONE_ERROR_STOPPED, error.what());
  } catch (const std::bad_alloc&) {
    return keep(HONE_ERROR_MEMORY, "the host has no memory left", function);
  } catch (const std::exception& error) {
    return keep(HONE_ERROR_OTHER, error.what(), function);
  } catch (...) {
    return keep(HONE_ERROR_OTHER, "a callback threw an exception", function);
  }
}

void refuse_null(const char* name) { throw Misuse(fmt::format("'{}' is null", name)); }

void refuse_number(const char* name, std::int64_t number, const char* prefix) {
  throw Misuse(fmt::format("{} is {}, which is none of the constants {}* of hone {}", name, number, prefix,
                           hone_version()));
}

std::shared_ptr<void> own_context(void* context, hone_release_fn release) {
  return {context, [release](void* owned) {
            if (release != nullptr) release(owned);
          }};
}

}  // namespace hone::capi

const char* hone_error_message() {
  if (!hone::capi::has_failed) return "";
  const void* message = pthread_getspecific(hone::capi::message_key());
  return message != nullptr ? static_cast<const char*>(message) : "there was no memory for the message";
}

const char* hone_version() { return HONE_VERSION; }

int32_t hone_c_revision() { return HONE_C_REVISION; }
