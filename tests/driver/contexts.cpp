// Initialization, devices and contexts.
#include <cstdio>
#include <cstdlib>

#include "state.h"

using namespace hone::stand_in;

namespace {

/// It has no destructor, so that it outlives the statics of the program.
struct ContextStack {
  std::array<CUcontext, 64> contexts{};
  std::size_t depth = 0;

  CUcontext top() const { return depth == 0 ? nullptr : contexts[depth - 1]; }
  void push(CUcontext context) {
    require(depth < contexts.size(), CUDA_ERROR_OUT_OF_MEMORY);
    contexts[depth++] = context;
  }
};
constinit thread_local ContextStack stack;

CUctx_st& active(CUcontext context) {
  CUctx_st& known = state().contexts.at(context, CUDA_ERROR_INVALID_CONTEXT);
  require(known.is_active, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return known;
}

void activate(CUctx_st& context) {
  const auto place = static_cast<unsigned>(state().places.at(static_cast<std::size_t>(context.device)));
  require(setting("HONE_STAND_IN_FREE", place) == place, CUDA_ERROR_DEVICE_UNAVAILABLE);
  if (!context.is_active) context = {.device = context.device, .id = ++state().last_id, .is_active = true};
}

void destroy(CUcontext context) {
  State& all = state();
  context->is_active = false;
  all.streams.remove_if([&](const CUstream_st& stream) { return stream.context == context; });
  all.events.remove_if([&](const CUevent_st& event) { return event.context == context; });
  for (const auto& [address, allocation] : std::map(all.allocations)) {
    if (allocation.context == context) release(address);
  }
}

CUctx_st& primary(CUdevice device) {
  check_device(device);
  return *state().primaries[static_cast<std::size_t>(device)];
}

CUresult create_context(CUcontext* context, CUdevice device) {
  return call("cuCtxCreate", [&] {
    check_device(device);
    *context = state().contexts.add({.device = device});
    activate(**context);
    stack.push(*context);
  });
}

int attribute(CUdevice_attribute which) {
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return state().cc / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return state().cc % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return static_cast<int>(setting("HONE_STAND_IN_PROCESSORS", processors));
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 32768;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return 1;
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
      return static_cast<int>(setting("HONE_STAND_IN_VIRTUAL", 1));
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH: return state().cc >= 90 ? 1 : 0;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return max_shared();
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return 48 * 1024;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK: return state().cc >= 80 ? 1024 : 0;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
      return max_shared() + attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return 65536;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return 0x7fffffff;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
    default: refuse(CUDA_ERROR_INVALID_VALUE);
  }
}

}  // namespace

namespace hone::stand_in {

unsigned long long setting(const char* name, unsigned long long otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::strtoull(text, nullptr, 10);
}

void check_device(CUdevice device) {
  require(device >= 0 && static_cast<std::size_t>(device) < state().primaries.size(),
          CUDA_ERROR_INVALID_DEVICE);
}

int max_shared() {
  const int cc = state().cc;
  return 1024 * (cc == 90 || cc == 100 ? 227 : cc == 80 ? 163 : cc > 80 ? 99 : 64);
}

CUctx_st& current_context() { return active(stack.top()); }

}  // namespace hone::stand_in

CUresult cuInit(unsigned flags) {
  const auto body = [&] {
    State& all = state();
    require(all.dead == CUDA_SUCCESS, all.dead);
    require(flags == 0);
    if (all.is_initialized) return;
    all.is_mig = setting("HONE_STAND_IN_MIG", 0) != 0;
    all.places = visible_places(static_cast<int>(setting("HONE_STAND_IN_DEVICES", 1)));
    const auto count = static_cast<int>(all.places.size());
    require(count > 0, CUDA_ERROR_NO_DEVICE);
    all.cc = static_cast<int>(setting("HONE_STAND_IN_CC", 90));
    all.memory = setting("HONE_STAND_IN_MEMORY", 16ULL << 30);
    for (int device = 0; device < count; ++device)
      all.primaries.push_back(all.contexts.add({.device = device}));
    all.is_initialized = true;
  };
  return call("cuInit", body, false);
}

CUresult cuDriverGetVersion(int* version) {
  return call(
      "cuDriverGetVersion", [&] { *version = static_cast<int>(setting("HONE_STAND_IN_VERSION", 13000)); },
      false);
}

CUresult cuDeviceGetCount(int* count) {
  return call("cuDeviceGetCount", [&] { *count = static_cast<int>(state().primaries.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return call("cuDeviceGet", [&] { *device = primary(ordinal).device; });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return call("cuDeviceGetName", [&] {
    check_device(device);
    const char* given = std::getenv("HONE_STAND_IN_NAME");
    const std::string model = given != nullptr ? given : "Stand-in " + std::to_string(state().cc);
    std::snprintf(name, static_cast<std::size_t>(length), "%s", model.c_str());
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  return call("cuDeviceGetAttribute", [&] {
    check_device(device);
    *value = attribute(which);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return call("cuDevicePrimaryCtxRetain", [&] {
    *context = &primary(device);
    activate(**context);
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return call("cuDevicePrimaryCtxGetState", [&] {
    *flags = 0;
    *is_active = primary(device).is_active ? 1 : 0;
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return call("cuDevicePrimaryCtxReset", [&] { destroy(&primary(device)); });
}

#if CUDA_VERSION >= 13000
CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams* /*parameters*/, unsigned /*flags*/,
                     CUdevice device) {
  return create_context(context, device);
}
#else
CUresult cuCtxCreate(CUcontext* context, unsigned /*flags*/, CUdevice device) {
  return create_context(context, device);
}
#endif

CUresult cuCtxDestroy(CUcontext context) {
  return call("cuCtxDestroy", [&] {
    require(&primary(active(context).device) != context, CUDA_ERROR_INVALID_CONTEXT);
    destroy(context);
    if (stack.top() == context) --stack.depth;
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return call("cuCtxGetCurrent", [&] { *context = stack.top(); });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return call("cuCtxSetCurrent", [&] {
    if (context != nullptr) state().contexts.at(context, CUDA_ERROR_INVALID_CONTEXT);
    if (stack.depth > 0) --stack.depth;
    if (context != nullptr) stack.push(context);
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return call("cuCtxPushCurrent", [&] { stack.push(&active(context)); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return call("cuCtxPopCurrent", [&] {
    require(stack.depth > 0, CUDA_ERROR_INVALID_CONTEXT);
    if (context != nullptr) *context = stack.top();
    --stack.depth;
  });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return call("cuCtxGetDevice", [&] { *device = current_context().device; });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return call("cuCtxGetId", [&] { *id = (context == nullptr ? current_context() : active(context)).id; });
}
