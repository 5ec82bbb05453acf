// TLS, with certificates made for the occasion.
#include "fleet/servers.h"

namespace hone::testing {
namespace {

struct Secured : Hosts {
  void start(const std::string& names, int days = 2) {
    certify("server", "ca", names, days);
    server.emplace("hunter2", tls_options("server", port));
    ask("CONFIG SET tls-auth-clients no");
  }
  std::string ask(const std::string& words) const { return tell(*server, "-a hunter2 " + words); }
  void aim(const std::string& name, const std::string& options) {
    url = fmt::format("rediss://:hunter2@{}:{}?timeout=20&{}", name, port, options);
  }
  void check_shared() {
    query.request = cache::key_of(url);
    host("a").put(query, {}, "code");
    CHECK(host("b").find(query).hit);
    CHECK_MESSAGE(warnings.empty(), fmt::to_string(fmt::join(warnings, "\n")));
  }
  void check_refused(const std::string& cause, const std::string& remedy) {
    ask("CONFIG RESETSTAT");
    CHECK_FALSE(host("c").find(query).hit);
    const std::string warning = warned();
    CHECK_MESSAGE(contains(warning, cause), warning);
    CHECK_MESSAGE(contains(warning, remedy), warning);
    CHECK_FALSE(contains(warning, "hunter2"));
    // The only login is that of this question.
    CHECK(contains(ask("INFO commandstats"), "cmdstat_auth:calls=1,"));
  }

  std::string authority = certify("ca");
  std::string trust = "cacert=" + authority;
  std::uint16_t port = RedisServer::free_port();
  std::optional<RedisServer> server;
};

TEST_CASE_FIXTURE(Secured, "a certificate must come from a trusted authority") {
  start("IP:127.0.0.1");
  aim("127.0.0.1", trust);
  check_shared();
  aim("127.0.0.1", "cacert=" + certify("stranger"));
  check_refused("certificate is not trusted", "cacert=");
  // With no option, the system's roots decide.
  aim("127.0.0.1", "");
  check_refused("certificate is not trusted", "cacert=");
  CHECK(contains(doctor(), "certificate is not trusted"));
  CHECK(doctor("SSL_CERT_FILE=" + authority).starts_with("ok"));
}

TEST_CASE_FIXTURE(Secured, "a certificate must name the host") {
  SUBCASE("by name") {
    start("DNS:localhost");
    aim("localhost", trust);
    check_shared();
    aim("127.0.0.1", trust);
    check_refused("is not for 127.0.0.1", "sni=");
    aim("127.0.0.1", trust + "&sni=localhost");
    check_shared();
  }
  SUBCASE("by address") {
    start("IP:127.0.0.1,DNS:cache.example");
    aim("localhost", trust);
    check_refused("is not for localhost", "sni=");
    aim("127.0.0.1", trust + "&sni=other.example");
    check_refused("is not for other.example", "sni=");
  }
}

TEST_CASE_FIXTURE(Secured, "a certificate that has expired is refused") {
  // Later releases of OpenSSL make none that ends before it begins.
  start("IP:127.0.0.1", 0);
  sleep(1);
  aim("127.0.0.1", trust);
  check_refused("has expired", "renew it");
}

TEST_CASE_FIXTURE(Secured, "a server may ask for a client certificate") {
  start("IP:127.0.0.1");
  ask("CONFIG SET tls-auth-clients yes");
  const auto identity = [&](const std::string& certificate, const std::string& key) {
    return fmt::format("{}&cert={}&key={}", trust, certificate, (root / key).string());
  };
  const std::string client = certify("client", "ca", "DNS:client");
  aim("127.0.0.1", identity(client, "client.key"));
  check_shared();
  aim("127.0.0.1",
      trust + "&cert=" + root.write("both", read_file(client) + read_file(root / "client.key")).string());
  check_shared();

  aim("127.0.0.1", trust);
  check_refused("client certificate", "cert=FILE");
  aim("127.0.0.1", identity(certify("stranger"), "stranger.key"));
  check_refused("client certificate", "cert=FILE");
  aim("127.0.0.1", identity(client, "stranger.key"));
  check_refused("stranger.key", "the option key");
  aim("127.0.0.1", trust + ".missing");
  check_refused("No such file", "the option cacert");
}

TEST_CASE_FIXTURE(Secured, "the wrong scheme for a port is named, and TLS never falls back") {
  start("IP:127.0.0.1");
  url = fmt::format("redis://:hunter2@127.0.0.1:{}", port);
  check_refused("is not used", "write rediss://");
  url = fmt::format("rediss://:hunter2@127.0.0.1:{}?timeout=1&{}", server->port, trust);
  check_refused("is not used", "rediss://127.0.0.1");
}

TEST_CASE_FIXTURE(Secured, "a TLS connection that was killed is made anew") {
  start("IP:127.0.0.1");
  aim("127.0.0.1", trust);
  const cache::RedisStore remote = store();
  remote.write("hone:a", "small");
  CHECK(ask("CLIENT KILL TYPE normal") == "1");
  const std::string large(8 << 20, 'x');
  remote.write("hone:a", large);
  CHECK((remote.read("hone:a") == large));
  CHECK(warnings.empty());
}

}  // namespace
}  // namespace hone::testing
