// A real cluster of three primaries and a replica, while its keys move and its nodes fail.
#include <deque>
#include <future>

#include "fleet/servers.h"

namespace hone::testing {
namespace {

struct Cluster : Hosts {
  struct Ports {
    std::uint16_t bus = RedisServer::free_port();
    std::uint16_t tls = RedisServer::free_port();
  };

  void add_node() {
    const Ports& own = ports.emplace_back();
    std::vector<std::string> options{"--cluster-enabled",
                                     "yes",
                                     "--cluster-port",
                                     std::to_string(own.bus),
                                     "--cluster-config-file",
                                     fmt::format("{}.conf", own.bus),
                                     "--dir",
                                     root.path(),
                                     "--dbfilename",
                                     fmt::format("{}.rdb", own.bus),
                                     "--repl-diskless-sync-delay",
                                     "0"};
    if (uses_tls) {
      for (const std::string& word : tls_options("node", own.tls)) options.push_back(word);
      options.insert(options.end(), {"--tls-cluster", "yes", "--tls-replication", "yes"});
    }
    nodes.emplace_back("", options);
    ask(nodes.size() - 1,
        "ACL SETUSER ann on '>pw' '~hone:*' +get +set +@transaction +asking '+cluster|slots'");
  }

  /// Node 3 is the replica of node 0.
  void form() {
    for (int i = 0; i < 4; ++i) {
      add_node();
      ask(i, fmt::format("CLUSTER SET-CONFIG-EPOCH {}", i + 1));
      if (i < 3) ask(i, fmt::format("CLUSTER ADDSLOTSRANGE {} {}", i * 16384 / 3, (i + 1) * 16384 / 3 - 1));
      for (int other = 0; other < i; ++other)
        ask(i, fmt::format("CLUSTER MEET 127.0.0.1 {} {}", port(other), ports[other].bus));
    }
    REQUIRE(eventually([&] { return ask(3, "CLUSTER REPLICATE " + id(0)) == "OK"; }));
    for (int i = 0; i < 4; ++i) await(i, "CLUSTER INFO", "cluster_state:ok");
    await(3, "INFO replication", "master_link_status:up");
  }

  std::string ask(std::size_t node, const std::string& words) const { return tell(nodes[node], words); }
  void await(int node, const std::string& words, const std::string& part) const {
    REQUIRE(eventually([&] { return contains(ask(node, words), part); }));
  }
  std::string id(int node) const { return ask(node, "CLUSTER MYID"); }
  std::uint16_t port(int node) const { return uses_tls ? ports[node].tls : nodes[node].port; }
  int slot(const std::string& name) const { return std::stoi(ask(1, "CLUSTER KEYSLOT " + name)); }
  void aim(const std::string& hosts) {
    url = fmt::format("{}://ann:pw@{}?timeout=20{}", uses_tls ? "rediss" : "redis", hosts, tls_query);
  }
  std::string at(int node) const { return fmt::format("localhost:{}", port(node)); }

  /// A key whose lease is on `node`.
  cache::Digest lease_on(int node, int first) const {
    while (slot("hone:lease:" + cache::key_of(first).hex()) * 3 / 16384 != node) ++first;
    return cache::key_of(first);
  }

  bool uses_tls = false;
  std::string tls_query;
  std::vector<Ports> ports;
  std::deque<RedisServer> nodes;
};

bool has_all(const cache::RedisStore& store) {
  for (int i = 0; i < 30; ++i) {
    if (store.read(fmt::format("hone:{}", i)) != std::to_string(i)) return false;
  }
  return true;
}

/// Moves a slot from node 1 to node 2, with a lease and an entry in use at each step.
void check_resharding(Cluster& cluster, const cache::RedisStore& store) {
  using namespace std::chrono_literals;
  const cache::Digest key = cluster.lease_on(1, 100);
  const std::string lease = "hone:lease:" + key.hex();
  const std::string entry = "hone:{" + lease + "}";
  const auto set_slot = [&](int node, const std::string& words) {
    REQUIRE(cluster.ask(node, fmt::format("CLUSTER SETSLOT {} {}", cluster.slot(lease), words)) == "OK");
  };
  store.write(entry, "moving");
  REQUIRE(store.try_lease(key, "mine", 100s));
  set_slot(2, "IMPORTING " + cluster.id(1));
  set_slot(1, "MIGRATING " + cluster.id(2));
  REQUIRE(cluster.ask(1, fmt::format("MIGRATE 127.0.0.1 {} '' 0 20000 KEYS {} {}", cluster.port(2), lease,
                                     entry)) == "OK");

  REQUIRE(cluster.ask(1, "GET " + entry).starts_with("ASK"));
  CHECK(store.read(entry) == "moving");
  CHECK_FALSE(store.try_lease(key, "theirs", 100s));
  store.renew_lease(key, "mine", 500s);
  store.release_lease(key, "theirs");

  for (const int node : {2, 1, 0}) set_slot(node, "NODE " + cluster.id(2));
  REQUIRE(cluster.ask(1, "GET " + entry).starts_with("MOVED"));
  CHECK(std::stoi(cluster.ask(2, "TTL " + lease)) > 400);
  store.release_lease(key, "mine");
  CHECK(eventually([&] { return cluster.ask(2, "EXISTS " + lease) == "0"; }));
  CHECK(store.read(entry) == "moving");
}

/// Kills the node that the address names, and promotes its replica.
void check_failover(Cluster& cluster, const cache::RedisStore& store) {
  const cache::Digest key = cluster.lease_on(0, 200);
  const cache::Cache holder({.remote = cluster.url, .secret = "our secret"});
  const auto claim = holder.try_claim(key);
  REQUIRE(claim);
  // Its first redirection shows it the other nodes.
  REQUIRE(holder.try_claim(cluster.lease_on(1, 200)));
  REQUIRE(eventually([&] { return cluster.ask(3, "DBSIZE") == cluster.ask(0, "DBSIZE"); }));
  cluster.nodes[0].process.signal(SIGKILL);
  cluster.nodes[0].process.wait();
  CHECK_FALSE(has_all(store));
  CHECK(contains(cluster.warnings.at(0), "a node of its cluster is down"));
  REQUIRE(cluster.ask(3, "CLUSTER FAILOVER TAKEOVER") == "OK");
  // As when the primary fails before it has passed the lease on, or the failover outlasts that.
  cluster.ask(3, "DEL hone:lease:" + key.hex());
  CHECK(eventually([&] { return has_all(store); }));
  CHECK(eventually([&] { return cluster.ask(3, "EXISTS hone:lease:" + key.hex()) == "1"; }));
  // Further threads need connections of their own, which have never reached the node that is gone.
  std::vector<std::future<bool>> readers(3);
  for (auto& reader : readers) reader = std::async(std::launch::async, [&] { return has_all(store); });
  for (auto& reader : readers) CHECK(reader.get());

  cluster.aim(cluster.at(0) + "," + cluster.at(1));
  CHECK(eventually([&] { return has_all(cluster.store()); }));
}

TEST_CASE_FIXTURE(Cluster, "a cluster is found by itself, and followed through resharding and failover") {
  SUBCASE("plain") {}
  SUBCASE("over TLS") {
    uses_tls = true;
    const std::string authority = certify("ca");
    // The nodes announce their addresses, which it does not name.
    const std::string certificate = certify("node", "ca", "DNS:localhost");
    tls_query =
        fmt::format("&cacert={}&cert={}&key={}", authority, certificate, (root / "node.key").string());
  }
  form();
  aim(at(0));
  const cache::RedisStore remote = store();
  for (int i = 0; i < 30; ++i) remote.write(fmt::format("hone:{}", i), std::to_string(i));
  CHECK(has_all(remote));
  for (int i = 0; i < 3; ++i) CHECK(ask(i, "DBSIZE") != "0");
  host("a").put(query, {}, "code");
  CHECK(host("b").find(query).hit);

  for (int i = 0; i < 3; ++i) ask(i, "CLIENT KILL TYPE normal");
  CHECK(has_all(remote));

  const auto ask_second = [&](const std::string& words) { return ask(1, words); };
  check_leases(remote, lease_on(1, 0), ask_second);
  ask(1, "ACL SETUSER ann +eval +pexpire");
  check_leases(store(), lease_on(1, 50), ask_second);
  check_resharding(*this, remote);
  CHECK_MESSAGE(warnings.empty(), fmt::to_string(fmt::join(warnings, "\n")));

  ask(0, "ACL SETUSER ann '-cluster|slots'");
  CHECK(contains(doctor(), "+cluster|slots"));
  ask(0, "ACL SETUSER ann '+cluster|slots'");
  check_failover(*this, remote);
}

TEST_CASE_FIXTURE(Cluster, "hone doctor names a cluster that is down, and a database that it cannot have") {
  add_node();
  url = nodes[0].url();
  CHECK(contains(doctor(), "its cluster is down"));
  url += "/2";
  CHECK(contains(doctor(), "database"));
}

}  // namespace
}  // namespace hone::testing
