// redis://[[user]:password@]host[:port][/database][?expire=SECONDS&timeout=SECONDS], or valkey://…
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hone::cache {

struct RedisAddress {
  /// Throws std::invalid_argument, whose message quotes nothing of `url`: it may hold a password.
  static RedisAddress parse(std::string_view url);
  /// Without the user and the password.
  std::string describe() const;

  std::string user;
  std::string password;
  std::string host;
  std::uint16_t port = 6379;
  std::uint32_t database = 0;
  /// Seconds that an entry is kept; 0 is for ever.
  std::uint32_t expire = 0;
  /// Seconds for one request.
  double timeout = 2;
};

}  // namespace hone::cache
