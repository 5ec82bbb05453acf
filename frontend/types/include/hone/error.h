#pragma once

#include <hone/export.h>

#include <stdexcept>

namespace hone {

/// The base of all that hone throws. A message names the kernel, the argument or source line, and
/// the remedy.
class HONE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A kernel's file cannot be read, or its declaration or a directive is wrong.
class HONE_API SourceError : public Error {
 public:
  using Error::Error;
};

/// The compiler refused the kernel. The message holds its diagnostics.
class HONE_API CompileError : public Error {
 public:
  using Error::Error;
};

/// An argument does not suit its parameter. Nothing was launched.
class HONE_API ArgumentError : public Error {
 public:
  using Error::Error;
};

/// A config, option or setting is wrong, or no config suits the launch.
class HONE_API ConfigError : public Error {
 public:
  using Error::Error;
};

/// A device, its driver or its compiler is missing or failed.
class HONE_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// `TuneMode::cached_only` forbids the compile or tuning that a launch needs.
class HONE_API NotCachedError : public Error {
 public:
  using Error::Error;
};

}  // namespace hone
