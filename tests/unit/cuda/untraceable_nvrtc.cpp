// An NVRTC of the future, which reads its first header in a way that the last flag picks.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <string>

#pragma GCC visibility push(default)
#include <nvrtc.h>
#pragma GCC visibility pop

namespace {

std::string compile_log;

template <class T>
nvrtcResult answer(T* to, T value) {
  *to = value;
  return NVRTC_SUCCESS;
}

}  // namespace

nvrtcResult nvrtcCompileProgram(nvrtcProgram, int numOptions, const char* const* options) {
  constexpr std::string_view prefix = "--pre-include=";
  std::string header;
  for (int i = 0; i < numOptions; ++i) {
    if (std::string_view(options[i]).starts_with(prefix)) header = options[i] + prefix.size();
  }
  compile_log = "cannot open source file " + header;
  const bool was_read = std::string_view(options[numOptions - 1]) == "-DUSE_OPEN"
                            ? close(open(header.c_str(), O_RDONLY)) == 0
                            : [](std::FILE* file) {
                                return file != nullptr && std::fclose(file) == 0;
                              }(std::fopen(header.c_str(), "r"));
  return was_read ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram, char* log) {
  std::memcpy(log, compile_log.c_str(), compile_log.size() + 1);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram, size_t* logSizeRet) {
  return answer(logSizeRet, compile_log.size() + 1);
}
nvrtcResult nvrtcVersion(int* major, int* minor) { return answer(major, *minor = 99); }
nvrtcResult nvrtcGetNumSupportedArchs(int* numArchs) { return answer(numArchs, 1); }
nvrtcResult nvrtcGetSupportedArchs(int* supportedArchs) { return answer(supportedArchs, 90); }
const char* nvrtcGetErrorString(nvrtcResult) { return "an error"; }
nvrtcResult nvrtcCreateProgram(nvrtcProgram*, const char*, const char*, int, const char* const*,
                               const char* const*) {
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcDestroyProgram(nvrtcProgram*) { return NVRTC_SUCCESS; }
nvrtcResult nvrtcAddNameExpression(nvrtcProgram, const char*) { return NVRTC_SUCCESS; }
nvrtcResult nvrtcGetLoweredName(nvrtcProgram, const char*, const char**) {
  return NVRTC_ERROR_INTERNAL_ERROR;
}
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram, size_t*) { return NVRTC_ERROR_INTERNAL_ERROR; }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram, char*) { return NVRTC_ERROR_INTERNAL_ERROR; }
nvrtcResult nvrtcGetPTXSize(nvrtcProgram, size_t*) { return NVRTC_ERROR_INTERNAL_ERROR; }
nvrtcResult nvrtcGetPTX(nvrtcProgram, char*) { return NVRTC_ERROR_INTERNAL_ERROR; }
