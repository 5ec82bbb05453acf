#include "fleet/servers.h"

#include <thread>

namespace hone::testing {

using namespace std::chrono_literals;

std::string output_of(const std::string& command) {
  std::FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  REQUIRE(pipe != nullptr);
  std::string text;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) text += static_cast<char>(letter);
  pclose(pipe);
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::string tell(const RedisServer& server, const std::string& words) {
  return output_of(fmt::format("redis-cli --no-auth-warning -h 127.0.0.1 -p {} {}", server.port, words));
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 25s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(50ms);
  }
  return true;
}

void check_leases(const cache::RedisStore& store, const cache::Digest& key,
                  const std::function<std::string(const std::string&)>& ask) {
  const auto seconds_left = [&] { return std::stoi(ask("TTL hone:lease:" + key.hex())); };
  REQUIRE(store.try_lease(key, "mine", 100s));
  for (const char* other : {"theirs", "min", "mine@"}) {
    CHECK_FALSE(store.try_lease(key, other, 1000s));
    store.renew_lease(key, other, 1000s);
    store.release_lease(key, other);
  }
  CHECK(seconds_left() > 50);
  CHECK(seconds_left() <= 100);
  store.renew_lease(key, "mine", 500s);
  CHECK(seconds_left() > 400);
  store.release_lease(key, "mine");
  CHECK(eventually([&] { return store.try_lease(key, "theirs", 100s); }));
  store.release_lease(key, "mine");
  CHECK(seconds_left() > 50);
}

Hosts::Hosts() {
  if (RedisServer::is_installed()) return;
  std::puts("skipped: redis-server is not installed");
  std::exit(77);
}

cache::Cache Hosts::host(const std::string& name, const std::string& secret) {
  return cache::Cache({.folder = root / name,
                       .warn = [this](const std::string& text) { warnings.push_back(text); },
                       .remote = url,
                       .secret = secret});
}

cache::RedisStore Hosts::store() {
  return {cache::RedisAddress::parse(url), [this](const std::string& text) { warnings.push_back(text); }};
}

std::string Hosts::warned() {
  REQUIRE_MESSAGE(warnings.size() == 1, fmt::format("{}", fmt::join(warnings, "\n")));
  return std::exchange(warnings, {}).front();
}

std::string Hosts::doctor(const std::string& variables) const {
  // A time-out that no compile can meet keeps the other checks short.
  const std::string text = output_of(
      fmt::format("HONE_CACHE_DIR='{}' HONE_REMOTE='{}' HONE_SECRET=s HONE_TIMEOUT=0.001 {} '{}' doctor",
                  (root / "doctor").string(), url, variables, HONE_PROGRAM));
  const std::size_t name = text.find("remote cache  ");
  REQUIRE_MESSAGE(name != std::string::npos, text);
  const std::size_t start = text.rfind('\n', name) + 1;
  return text.substr(start, text.find('\n', name) - start);
}

std::string Hosts::certify(const std::string& name, const std::string& issuer, const std::string& names,
                           int days) const {
  root.write(name + ".ext", issuer.empty() ? "basicConstraints=CA:TRUE" : "subjectAltName=" + names);
  const std::string log =
      output_of(fmt::format("(cd '{0}' && openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 "
                            "-nodes -subj /O={1} -keyout {1}.key -out {1}.csr "
                            "&& openssl x509 -req -in {1}.csr -days {2} -extfile {1}.ext -out {1}.pem {3})",
                            root.path().string(), name, days,
                            issuer.empty() ? fmt::format("-signkey {}.key", name)
                                           : fmt::format("-CA {0}.pem -CAkey {0}.key", issuer)));
  const std::filesystem::path file = root / (name + ".pem");
  REQUIRE_MESSAGE(contains(read_file(file), "CERTIFICATE"), log);
  return file;
}

std::vector<std::string> Hosts::tls_options(const std::string& name, std::uint16_t port) const {
  return {"--tls-port",     std::to_string(port),   "--tls-cert-file",    root / (name + ".pem"),
          "--tls-key-file", root / (name + ".key"), "--tls-ca-cert-file", root / "ca.pem"};
}

}  // namespace hone::testing
