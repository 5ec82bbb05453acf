#include <hone/tuning.h>

namespace hone {

std::string_view to_string(Trial::Status status) {
  switch (status) {
    case Trial::Status::ok: return "ok";
    case Trial::Status::compile_failed: return "compile failed";
    case Trial::Status::does_not_fit: return "does not fit";
    case Trial::Status::wrong_result: return "wrong result";
    case Trial::Status::crashed: return "crashed";
    case Trial::Status::timed_out: return "timed out";
  }
  return "failed";
}

}  // namespace hone
