// Part of <hone/c.h>: ops, which make one kernel of several launches, or of rival ways to one result.
#ifndef HONE_C_OP_H
#define HONE_C_OP_H

#include <hone/c/kernel.h>

// NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C

/// What the body of an op describes its work to. It lasts for one call of the body, on that thread.
///
/// Once a function has failed on it, all later ones do, and the op fails for that reason whatever the body
/// returns.
typedef struct hone_run hone_run;

enum {
  /// Of any dtype and strides.
  HONE_TAKES_TENSOR = 1,
  /// To elements of `dtype`.
  HONE_TAKES_POINTER = 2,
  HONE_TAKES_CONST_POINTER = 3,
  /// A number or a struct of `dtype`.
  HONE_TAKES_VALUE = 4
};
typedef struct hone_parameter {
  int32_t kind;
  hone_dtype dtype;
} hone_parameter;

/// Only describes: it is called several times for each launch, also on other threads, must describe the same
/// work each time, and must not touch the memory of a tensor.
///
/// `args` has one for each parameter, which can be passed on as it is. A tensor has strides and no offset. A
/// value is HONE_ARG_INT, HONE_ARG_UINT, HONE_ARG_FLOAT, HONE_ARG_DOUBLE or HONE_ARG_BOOL if its dtype is
/// such, and else HONE_ARG_VALUE. Any status but HONE_OK fails the op.
typedef hone_status (*hone_body_fn)(void* context, hone_run* run, const hone_arg* args);

// NOLINTEND(modernize-use-using, performance-enum-size)

/// `signature` is the op's name and those of its parameters: "reduce(sum, x, n)". The directives are without
/// `#pragma hone`. The context is released with the op's last handle.
HONE_C_API hone_status hone_op_create(const hone_engine* engine, const char* signature,
                                      const hone_parameter* parameters, size_t parameter_count,
                                      const char* const* directives, size_t directive_count,
                                      hone_body_fn body, void* context, hone_release_fn release,
                                      hone_kernel** op);

/// A tunable or an option of the op, or one of `device.cc` and the like. A bool is 0 or 1.
HONE_C_API hone_status hone_run_int(hone_run* run, const char* name, int64_t* value);
HONE_C_API hone_status hone_run_double(hone_run* run, const char* name, double* value);
/// The same for a value of any kind. The text lasts as long as `run`.
HONE_C_API hone_status hone_run_json(hone_run* run, const char* name, const char** json);
HONE_C_API hone_status hone_run_device(hone_run* run, hone_device* device);

/// Working memory until the op ends: row-major, aligned to 256 bytes, and not initialized. The tensor refers
/// to `shape`.
HONE_C_API hone_status hone_run_scratch(hone_run* run, hone_dtype dtype, int32_t ndim, const int64_t* shape,
                                        hone_tensor* tensor);
/// Sets each byte of a tensor that has no gaps.
HONE_C_API hone_status hone_run_fill(hone_run* run, const hone_arg* tensor, uint8_t byte);
/// Launches on the op's device and in its stream. Unless `kernel` has a pinned config, each of its tunables
/// takes the value of the op's tunable of that name, or else its first eligible one.
HONE_C_API hone_status hone_run_launch(hone_run* run, const hone_kernel* kernel, const hone_arg* args,
                                       size_t count, const hone_modifier* modifiers, size_t modifier_count);
/// Fails the op with HONE_ERROR_ARGUMENT and this message, and returns that status.
HONE_C_API hone_status hone_run_refuse(hone_run* run, const char* message);

#endif
