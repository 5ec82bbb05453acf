#include "cache/stores/redis_address.h"

#include <fmt/format.h>

#include <charconv>
#include <stdexcept>

namespace hone::cache {
namespace {

[[noreturn]] void refuse(std::string_view problem) {
  throw std::invalid_argument(fmt::format(
      "{}; write redis://[[user]:password@]host[:port][/database][?expire=SECONDS&timeout=SECONDS]",
      problem));
}

/// Removes and returns what comes before the first `separator`, or all.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), head.size() + 1));
  return head;
}

template <class Number>
void read(std::string_view text, Number& number, std::string_view what) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) refuse(fmt::format("its {} is not a number in range", what));
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      if (digits.size() != 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) {
        refuse("a % in its user or password must be written %25");
      }
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace

RedisAddress RedisAddress::parse(std::string_view url) {
  if (url.starts_with("rediss://")) refuse("TLS is not supported, so reach the server through a tunnel");
  if (!url.starts_with("redis://") && !url.starts_with("valkey://"))
    refuse("it is not a redis:// or valkey:// address");
  url.remove_prefix(url.find("//") + 2);
  RedisAddress address;
  // The last one, since a password may hold others.
  if (const std::size_t at = url.rfind('@'); at != std::string_view::npos) {
    std::string_view credentials = url.substr(0, at);
    if (credentials.find(':') != std::string_view::npos)
      address.user = percent_decoded(take_until(credentials, ':'));
    address.password = percent_decoded(credentials);
    url.remove_prefix(at + 1);
  }
  std::string_view path = take_until(url, '?');
  std::string_view port = take_until(path, '/');
  if (port.starts_with('[')) {
    address.host = take_until(port, ']').substr(1);
    if (!take_until(port, ':').empty()) refuse("its host is not well formed");
  } else {
    address.host = take_until(port, ':');
  }
  if (address.host.empty()) refuse("it names no host");
  if (!port.empty()) read(port, address.port, "port");
  if (!path.empty()) read(path, address.database, "database");
  while (!url.empty()) {
    std::string_view value = take_until(url, '&');
    const std::string_view name = take_until(value, '=');
    if (name != "expire" && name != "timeout") refuse("it has a parameter other than expire and timeout");
    name == "expire" ? read(value, address.expire, name) : read(value, address.timeout, name);
  }
  if (!(address.timeout >= 0.001 && address.timeout <= 3600))
    refuse("its timeout must be from 0.001 to 3600 seconds");
  return address;
}

std::string RedisAddress::describe() const {
  return fmt::format("redis://{}:{}/{}", host.find(':') == std::string::npos ? host : "[" + host + "]", port,
                     database);
}

}  // namespace hone::cache
