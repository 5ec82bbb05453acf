// The layout of XLA's foreign function interface 0.x, as far as hone's handler reads it. XLA only appends to
// these structs within a major version, so hone builds without JAX, and one build serves many releases.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hone::python::xla {

struct Error;
struct Context;

struct Extension {
  static constexpr int asks_for_metadata = 1;

  std::size_t struct_size;
  int type;
  const Extension* next;
};

/// What most structs begin with.
struct Header {
  std::size_t struct_size;
  const Extension* extension = nullptr;
};

struct Version {
  Header header;
  int major, minor;
};

struct Metadata {
  std::size_t struct_size;
  Version version;
  std::uint32_t traits;
};

struct MetadataExtension {
  Extension base;
  Metadata* metadata;
};

struct ErrorArguments {
  // NOLINTNEXTLINE(performance-enum-size): XLA reads an int
  enum Code : std::int32_t { invalid_argument = 3, failed_precondition = 9 };

  Header header;
  const char* message;
  Code code;
};

struct StreamArguments {
  Header header;
  Context* context;
  void* stream;
};

struct Api {
  Header header;
  Version version;
  const void* internal;
  Error* (*create_error)(ErrorArguments*);
  void* unused[3];
  Error* (*get_stream)(StreamArguments*);
};

/// It is row-major.
struct Buffer {
  Header header;
  int dtype;
  void* data;
  std::int64_t rank;
  const std::int64_t* shape;
};

struct Buffers {
  Header header;
  std::int64_t count;
  const int* types;
  const Buffer* const* items;
};

struct Text {
  const char* data;
  std::size_t size;
};

struct Attributes {
  static constexpr int is_text = 4;

  Header header;
  std::int64_t count;
  const int* types;
  const Text* const* names;
  const void* const* values;
};

struct CallFrame {
  Header header;
  const Api* api;
  Context* context;
  int stage;
  Buffers operands;
  Buffers results;
  Attributes attributes;
};

}  // namespace hone::python::xla
