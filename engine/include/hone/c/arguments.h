// Part of <hone/c.h>: the arguments of a launch. The functions only fill in the struct, as another language
// can do itself.
#ifndef HONE_C_ARGUMENTS_H
#define HONE_C_ARGUMENTS_H

#include <hone/c/memory.h>
#include <hone/c/types.h>

// NOLINTBEGIN(modernize-use-using, modernize-use-nullptr, performance-enum-size): this is C

/// The kinds of arguments, each with the fields that it uses.
enum {
  /// `as.i`, `as.u`, `as.f`, `as.d`, and `as.u` again.
  HONE_ARG_INT = 1,
  HONE_ARG_UINT = 2,
  HONE_ARG_FLOAT = 3,
  HONE_ARG_DOUBLE = 4,
  HONE_ARG_BOOL = 5,
  /// `as.pointer` leads to one value of `dtype`, on the host.
  HONE_ARG_VALUE = 6,
  /// `as.tensor`.
  HONE_ARG_TENSOR = 7,
  /// `as.pointer` leads to DLPack's `DLManagedTensorVersioned`.
  HONE_ARG_MANAGED = 8,
  /// `as.buffer`.
  HONE_ARG_BUFFER = 9,
  /// `as.pointer` is the argument, and `dtype` is that of its elements.
  HONE_ARG_POINTER = 10,
  HONE_ARG_NULL = 11,
  /// Both have `count` of `as.members`.
  HONE_ARG_FIELDS = 12,
  HONE_ARG_LIST = 13,
  HONE_ARG_DEFAULT = 14
};

/// The one flag: the memory is refused for a parameter that the kernel may write.
enum { HONE_ARG_READONLY = 1 };

/// It refers to the tensor, value or members that it was made from, which must last for the call.
typedef struct hone_arg {
  uint16_t kind;
  uint16_t flags;
  hone_dtype dtype;
  union {
    uint64_t u;
    int64_t i;
    float f;
    double d;
    const void* pointer;
    const hone_tensor* tensor;
    const hone_buffer* buffer;
    const struct hone_arg* members;
  } as;
  size_t count;
  /// Of a field; else null.
  const char* name;
} hone_arg;

static inline hone_arg hone_make_arg(uint16_t kind, const void* pointer) {
  hone_arg arg = {kind, 0, {0, 0, 0}, {0}, 0, NULL};
  arg.as.pointer = pointer;
  return arg;
}

/// An integer suits any parameter that can hold its value.
static inline hone_arg hone_arg_int(int64_t value) {
  hone_arg arg = hone_make_arg(HONE_ARG_INT, NULL);
  arg.as.i = value;
  return arg;
}
static inline hone_arg hone_arg_uint(uint64_t value) {
  hone_arg arg = hone_make_arg(HONE_ARG_UINT, NULL);
  arg.as.u = value;
  return arg;
}
static inline hone_arg hone_arg_float(float value) {
  hone_arg arg = hone_make_arg(HONE_ARG_FLOAT, NULL);
  arg.as.f = value;
  return arg;
}
static inline hone_arg hone_arg_double(double value) {
  hone_arg arg = hone_make_arg(HONE_ARG_DOUBLE, NULL);
  arg.as.d = value;
  return arg;
}
static inline hone_arg hone_arg_bool(bool value) {
  hone_arg arg = hone_make_arg(HONE_ARG_BOOL, NULL);
  arg.as.u = value ? 1 : 0;
  return arg;
}

/// A value of any dtype by its address: a narrow float, a complex number or an integer of 128 bits, say.
static inline hone_arg hone_arg_value(const void* value, hone_dtype dtype) {
  hone_arg arg = hone_make_arg(HONE_ARG_VALUE, value);
  arg.dtype = dtype;
  return arg;
}
/// A struct by its bytes. hone knows nothing of the memory that it points to.
static inline hone_arg hone_arg_struct(const void* value, size_t bytes) {
  return hone_arg_value(value, hone_opaque(bytes));
}

static inline hone_arg hone_arg_tensor(const hone_tensor* tensor) {
  return hone_make_arg(HONE_ARG_TENSOR, tensor);
}
/// Takes a pointer to DLPack's `DLTensor`. No other type compiles.
#define hone_arg_dlpack(tensor) \
  ((void)sizeof((tensor)->byte_offset), hone_make_arg(HONE_ARG_TENSOR, (tensor)))
/// Takes a pointer to its `DLManagedTensorVersioned`, whose version and flags count. It stays the caller's.
#define hone_arg_dlpack_versioned(managed) \
  ((void)sizeof((managed)->version), hone_make_arg(HONE_ARG_MANAGED, (managed)))
/// A tensor of one dimension, which needs no checks at each launch.
static inline hone_arg hone_arg_buffer(const hone_buffer* buffer) {
  return hone_make_arg(HONE_ARG_BUFFER, buffer);
}
static inline hone_arg hone_arg_readonly(hone_arg memory) {
  memory.flags |= HONE_ARG_READONLY;
  return memory;
}

/// An address, of elements whose number an `extent` directive may give. With HONE_VOID it suits any pointer.
static inline hone_arg hone_arg_pointer(void* address, hone_dtype elements) {
  hone_arg arg = hone_make_arg(HONE_ARG_POINTER, address);
  arg.dtype = elements;
  return arg;
}
static inline hone_arg hone_arg_const_pointer(const void* address, hone_dtype elements) {
  hone_arg arg = hone_make_arg(HONE_ARG_POINTER, address);
  arg.dtype = elements;
  return hone_arg_readonly(arg);
}
static inline hone_arg hone_arg_null(void) { return hone_make_arg(HONE_ARG_NULL, NULL); }

/// One of the members for `hone_arg_fields`.
static inline hone_arg hone_field(const char* name, hone_arg value) {
  value.name = name;
  return value;
}
/// A struct by the names of its fields. Its tensors are treated like any others.
static inline hone_arg hone_arg_fields(const hone_arg* fields, size_t count) {
  hone_arg arg = hone_make_arg(HONE_ARG_FIELDS, fields);
  arg.count = count;
  return arg;
}
/// For an array, a vector type, a `dim3` or a `T**`.
static inline hone_arg hone_arg_list(const hone_arg* items, size_t count) {
  hone_arg arg = hone_make_arg(HONE_ARG_LIST, items);
  arg.count = count;
  return arg;
}
/// Stands for a parameter's default, where another argument follows.
static inline hone_arg hone_arg_default(void) { return hone_make_arg(HONE_ARG_DEFAULT, NULL); }

// NOLINTEND(modernize-use-using, modernize-use-nullptr, performance-enum-size)

#endif
