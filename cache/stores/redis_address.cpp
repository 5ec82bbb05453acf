#include "cache/stores/redis_address.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <stdexcept>

namespace hone::cache {
namespace {

[[noreturn]] void refuse(std::string_view problem) {
  throw std::invalid_argument(fmt::format(
      "{}; write redis://[[user]:password@]host[:port][/database][?option=value&...], or rediss:// for TLS",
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
        refuse("a % in its user, password or options must be written %25");
      }
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

/// An address that comes from a file often ends with a line break.
std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Removes the scheme, and returns whether it asks for TLS.
bool take_scheme(std::string_view& url) {
  std::string scheme(take_until(url, ':'));
  for (char& letter : scheme) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  const bool uses_tls = scheme == "rediss" || scheme == "valkeys";
  if ((!uses_tls && scheme != "redis" && scheme != "valkey") || !url.starts_with("//"))
    refuse("it does not begin with redis://, rediss://, valkey:// or valkeys://");
  url.remove_prefix(2);
  return uses_tls;
}

/// Forms that other clients take. Read as ours, they could put a password in messages and before name
/// servers.
void refuse_foreign_forms(std::string_view url) {
  for (const char* scheme : {",redis://", ",rediss://", ",valkey://", ",valkeys://"}) {
    if (url.find(scheme) != std::string_view::npos) refuse("it must name its scheme and login only once");
  }
  for (const char* option : {"?password=", "&password=", ",password=", ";password="}) {
    if (url.find(option) != std::string_view::npos) refuse("its password belongs before the host");
  }
}

RedisNode read_node(std::string_view text) {
  constexpr std::string_view host_letters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:%";
  RedisNode node;
  if (text.starts_with('[')) {
    node.host = take_until(text, ']').substr(1);
    if (!take_until(text, ':').empty()) refuse("its host is not well formed");
  } else {
    if (std::ranges::count(text, ':') > 1) refuse("it lacks an @, or the brackets around an IPv6 address");
    node.host = take_until(text, ':');
  }
  if (node.host.empty()) refuse("it names no host");
  // Messages quote the host, so nothing else may pass for one.
  if (node.host.find_first_not_of(host_letters) != std::string::npos) refuse("its host is not well formed");
  if (!text.empty()) read(text, node.port, "port");
  return node;
}

void read_option(std::string_view name, std::string_view value, RedisAddress& address) {
  if (name == "expire") return read(value, address.expire, "expire, in seconds,");
  if (name == "timeout") return read(value, address.timeout, "timeout, in seconds,");
  std::string* text = name == "cacert" ? &address.tls.authorities
                      : name == "cert" ? &address.tls.certificate
                      : name == "key"  ? &address.tls.key
                      : name == "sni"  ? &address.tls.server_name
                                       : nullptr;
  if (text == nullptr) refuse("it has an option other than expire, timeout, cacert, cert, key and sni");
  if (!address.uses_tls) refuse(fmt::format("its option {} is for TLS", name));
  if (value.empty()) refuse(fmt::format("its option {} is empty", name));
  *text = percent_decoded(value);
  // The application may change its directory later.
  if (name != "sni") *text = std::filesystem::absolute(*text);
}

}  // namespace

std::string RedisNode::describe() const {
  return fmt::format("{}:{}", host.find(':') == std::string::npos ? host : "[" + host + "]", port);
}

RedisAddress RedisAddress::parse(std::string_view url) {
  RedisAddress address;
  url = trimmed(url);
  address.uses_tls = take_scheme(url);
  refuse_foreign_forms(url);
  // The last one, since a password may hold others.
  if (const std::size_t at = url.rfind('@'); at != std::string_view::npos) {
    std::string_view credentials = url.substr(0, at);
    for (const char* option : {"cert=", "key="}) {
      if (address.uses_tls && credentials.find(option, credentials.find('?')) != std::string_view::npos)
        refuse("an @ in the name of a file must be written %40");
    }
    const bool has_colon = credentials.find(':') != std::string_view::npos;
    if (has_colon) address.user = percent_decoded(take_until(credentials, ':'));
    address.password = percent_decoded(credentials);
    address.may_be_user = !has_colon;
    url.remove_prefix(at + 1);
  }
  if (url.find('#') != std::string_view::npos)
    refuse("a # in its options must be written %23, and means nothing elsewhere");
  std::string_view path = take_until(url, '?');
  std::string_view hosts = take_until(path, '/');
  do {
    address.nodes.push_back(read_node(trimmed(take_until(hosts, ','))));
  } while (!hosts.empty());
  if (!path.empty()) read(path, address.database, "database");
  while (!url.empty()) {
    std::string_view value = take_until(url, '&');
    const std::string_view name = take_until(value, '=');
    read_option(name, value, address);
  }
  if (!(address.timeout >= 0.001 && address.timeout <= 3600))
    refuse("its timeout must be from 0.001 to 3600 seconds");
  if (!address.tls.key.empty() && address.tls.certificate.empty())
    refuse("it has the option key without cert");
  return address;
}

std::string RedisAddress::describe() const {
  std::string hosts;
  for (const RedisNode& node : nodes) hosts += (hosts.empty() ? "" : ",") + node.describe();
  return fmt::format("{}://{}/{}", uses_tls ? "rediss" : "redis", hosts, database);
}

}  // namespace hone::cache
