#include "bench/cpu/pocl.h"

#include <sched.h>

#include <fstream>

#include "bench/cpu/race.h"

namespace hone::bench {
namespace {

void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw std::runtime_error(fmt::format("{} failed with {}", call, status));
}

/// Calls a function whose last parameter takes its status.
template <class Function, class... Arguments>
auto create(const char* call, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto object = function(arguments..., &status);
  check(status, call);
  return object;
}

/// Lasts as long as the process.
struct Pocl {
  Pocl() {
    // PoCL counts the machine's processors, where hone counts those that the process may use.
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
      setenv("POCL_MAX_PTHREAD_COUNT", std::to_string(CPU_COUNT(&allowed)).c_str(), 1);
    find_device();
    context = create("clCreateContext", clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
    queue = create("clCreateCommandQueue", clCreateCommandQueue, context, device, 0U);
    build(source_path("barriers.cl"));
  }

  void find_device() {
    std::array<cl_platform_id, 16> platforms{};
    clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
    for (cl_platform_id platform : platforms) {
      if (platform == nullptr) break;
      std::array<char, 1024> text{};
      clGetPlatformInfo(platform, CL_PLATFORM_VERSION, text.size() - 1, text.data(), nullptr);
      const std::string version = text.data();
      const std::size_t start = version.find("PoCL ");
      if (start == std::string::npos) continue;
      name = version.substr(start, version.find_first_not_of("0123456789.", start + 5) - start);
      if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr) == CL_SUCCESS) return;
    }
    throw std::runtime_error("OpenCL has no CPU device of PoCL's; on Debian, install pocl-opencl-icd");
  }

  void build(const std::string& path) {
    std::ostringstream content;
    content << std::ifstream(path).rdbuf();
    const std::string source = content.str();
    if (source.empty()) throw std::runtime_error("cannot read " + path);
    const char* text = source.c_str();
    program = create("clCreateProgramWithSource", clCreateProgramWithSource, context, 1U, &text, nullptr);
    if (clBuildProgram(program, 1, &device, "", nullptr, nullptr) == CL_SUCCESS) return;
    std::vector<char> log(1 << 16);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
    throw std::runtime_error(fmt::format("PoCL refused {}: {}", path, log.data()));
  }

  std::string name;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  cl_program program = nullptr;
};

const Pocl& pocl() {
  static const Pocl instance;
  return instance;
}

std::shared_ptr<std::remove_pointer_t<cl_mem>> copy_of(const void* values, std::size_t bytes) {
  return {create("clCreateBuffer", clCreateBuffer, pocl().context, CL_MEM_COPY_HOST_PTR, bytes,
                 const_cast<void*>(values)),
          clReleaseMemObject};
}

}  // namespace

PoclLaunch::PoclLaunch(const std::string& name, Dim3 grid, Dim3 block, std::size_t output_bytes,
                       const void* input, std::size_t input_bytes, int n)
    : kernel_(create("clCreateKernel", clCreateKernel, pocl().program, name.c_str()), clReleaseKernel),
      output_(copy_of(std::vector<char>(output_bytes).data(), output_bytes)),
      input_(copy_of(input, input_bytes)),
      output_bytes_(output_bytes),
      global_size_{std::size_t{grid.x} * block.x, std::size_t{grid.y} * block.y},
      local_size_{block.x, block.y} {
  const std::array buffers{output_.get(), input_.get()};
  for (cl_uint i = 0; i < 2; ++i)
    check(clSetKernelArg(kernel_.get(), i, sizeof(cl_mem), &buffers[i]), "clSetKernelArg");
  check(clSetKernelArg(kernel_.get(), 2, sizeof n, &n), "clSetKernelArg");
}

void PoclLaunch::operator()() const {
  check(clEnqueueNDRangeKernel(pocl().queue, kernel_.get(), 2, nullptr, global_size_, local_size_, 0, nullptr,
                               nullptr),
        "clEnqueueNDRangeKernel");
  check(clFinish(pocl().queue), "clFinish");
}

void PoclLaunch::read(void* values) const {
  check(clEnqueueReadBuffer(pocl().queue, output_.get(), CL_TRUE, 0, output_bytes_, values, 0, nullptr,
                            nullptr),
        "clEnqueueReadBuffer");
}

std::string pocl_name() { return pocl().name; }

}  // namespace hone::bench
