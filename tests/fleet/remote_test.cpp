// A cache shared through a real Redis server.
#include <hone/hone.h>
#include <sys/time.h>

#include <thread>

#include "fleet/servers.h"

namespace hone::testing {
namespace {

using namespace cache;

struct Fleet : Hosts {
  Fleet() { url = server.url(":p%40ss word@") + "/3?expire=500&timeout=20"; }
  std::string ask(const std::string& words) const { return tell(server, "-a 'p@ss word' -n 3 " + words); }

  RedisServer server{"p@ss word"};
};

TEST_CASE_FIXTURE(Fleet, "a result goes through the server to another host's disk") {
  const Digest key = host("a").put(query, {}, "code");
  CHECK(std::stoi(ask("TTL " + Seal("our secret").name(key))) > 400);
  const Cache other = host("b");
  CHECK(other.find(query).hit->is_remote);
  CHECK_FALSE(other.find(query).hit->is_remote);
  CHECK(other.find(query).hit->payload == "code");
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(Fleet, "a connection that has gone stale is made anew, with no warning") {
  const RedisStore remote = store();
  remote.write("hone:a", "before");
  std::optional<RedisServer> restarted;
  SUBCASE("killed") { CHECK(ask("CLIENT KILL TYPE normal") == "1"); }
  SUBCASE("idle for too long") {
    ask("CONFIG SET timeout 1");
    REQUIRE(eventually([&] { return contains(ask("INFO clients"), "connected_clients:1\r"); }));
  }
  SUBCASE("restarted") {
    server.process.signal(SIGKILL);
    server.process.wait();
    restarted.emplace("p@ss word", std::vector<std::string>(), server.port);
  }
  SUBCASE("its program has ended") {
    std::istringstream children(read_file(fmt::format("/proc/self/task/{}/children", getpid())));
    int killed = 0;
    for (pid_t child = 0; children >> child;) {
      if (read_file(fmt::format("/proc/{}/comm", child)) != "hone-remote\n") continue;
      // Any user can read that.
      CHECK_FALSE(contains(read_file(fmt::format("/proc/{}/cmdline", child)), "ss word"));
      killed += kill(child, SIGKILL) + 1;
    }
    CHECK(killed == 1);
  }
  remote.write("hone:a", "after");
  CHECK(ask("GET hone:a") == "after");
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(Fleet, "a server that was found down is used again soon after it is back") {
  const RedisStore remote = store();
  server.process.signal(SIGKILL);
  server.process.wait();
  CHECK_FALSE(remote.read("hone:a"));
  CHECK(contains(warned(), "Connection refused"));
  const RedisServer restarted("p@ss word", {}, server.port);
  ask("SET hone:a back");
  CHECK(eventually([&] { return remote.read("hone:a") == "back"; }));
}

TEST_CASE_FIXTURE(Fleet, "threads and the children of a fork each get their own answers") {
  const RedisStore remote = store();
  const auto wrong_answers = [&](int number) {
    const std::string name = fmt::format("hone:{}", number);
    int wrong = 0;
    for (int i = 0; i < 50; ++i) {
      const std::string bytes = std::string(i * 5000UL, '\0') + name;
      remote.write(name, bytes);
      wrong += remote.read(name) != bytes ? 1 : 0;
    }
    return wrong;
  };
  std::atomic<int> wrong = wrong_answers(0);
  Child child([&] { return wrong_answers(1); });
  {
    std::vector<std::jthread> threads;
    for (int number = 2; number < 6; ++number)
      threads.emplace_back([&, number] { wrong += wrong_answers(number); });
  }
  CHECK(wrong == 0);
  CHECK(child.wait() == 0);
  // The client library and OpenSSL stay out of the application.
  CHECK_FALSE(contains(read_file("/proc/self/maps"), "libssl"));
}

TEST_CASE_FIXTURE(Fleet, "a server that takes no writes still serves reads") {
  host("a").put(query, {}, "code");
  std::string remedy;
  SUBCASE("a user who may only read") {
    ask("ACL SETUSER default -set");
    remedy = "+set";
  }
  SUBCASE("a full server") {
    ask("CONFIG SET maxmemory 1");
    remedy = "maxmemory-policy";
  }
  const Cache other = host("b");
  other.put({Kind::binary, key_of(2), "tool"}, {}, "more");
  CHECK(other.find(query).hit);
  const std::string warning = warned();
  CHECK(contains(warning, "takes no writes"));
  CHECK(contains(warning, remedy));
}

TEST_CASE_FIXTURE(Fleet, "a user needs no password, and only GET and SET") {
  ask("ACL SETUSER ann on nopass '~hone:*' +get +set");
  for (const std::string login : {"ann:@", "ann@"}) {
    url = server.url(login);
    query.request = key_of(login);
    host("a").put(query, {}, "code");
    CHECK(host("b").find(query).hit);
  }
  // As in redis-cli, a word alone is first of all a password.
  url = server.url("p%40ss word@");
  CHECK(host("c").find(query).hit);
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(Fleet, "a server that is dead, stuck or refuses the password is asked once") {
  url = server.url(":p%40ss word@") + "?timeout=0.3";
  SUBCASE("dead") {
    server.process.signal(SIGKILL);
    server.process.wait();
  }
  SUBCASE("stuck") { server.process.signal(SIGSTOP); }
  SUBCASE("another password") { url = server.url(":ss word@"); }
  const Cache cache = host("a");
  // At a time-out each, these would outlast the test's own limit.
  for (int i = 0; i < 3000; ++i) CHECK_FALSE(cache.find({Kind::binary, key_of(i), "tool"}).hit);
  const auto claim = cache.claim(query, 1e5);
  cache.put(query, {}, "code");
  CHECK(cache.find(query).hit);
  REQUIRE(warnings.size() == 1);
  CHECK(contains(warnings[0], "127.0.0.1"));
  CHECK_FALSE(contains(warnings[0], "ss word"));
}

TEST_CASE_FIXTURE(Fleet, "a lease whose holder has died is waited for only so long") {
  Child holder([&] {
    const Cache cache = host("a");
    const auto claim = cache.claim(query, 0.3);
    return raise(SIGKILL);
  });
  CHECK(holder.wait() == -1);
  CHECK(host("b").claim(query, 1e5));
  CHECK(ask("DBSIZE") == "0");

  const Cache cache = host("c");
  const auto claim = cache.claim(query, 1e5);
  CHECK(std::stoi(ask("PTTL " + ask("RANDOMKEY"))) <= 6000);
}

TEST_CASE_FIXTURE(Fleet, "a claim takes its lease again if the server has lost it") {
  SUBCASE("a script") {}
  SUBCASE("GET and SET") { ask("ACL SETUSER default -@scripting -@transaction"); }
  const Cache cache = host("a");
  auto claim = cache.claim(query, 1.5);
  const std::string name = ask("RANDOMKEY");
  ask("FLUSHALL");
  CHECK(eventually([&] { return ask("EXISTS " + name) == "1"; }));
  // Unless another host was faster.
  ask("SET " + name + " theirs");
  ask("CONFIG RESETSTAT");
  REQUIRE(eventually([&] { return contains(ask("INFO commandstats"), "cmdstat_get"); }));
  claim.reset();
  CHECK(ask("GET " + name) == "theirs");
  CHECK(ask("TTL " + name) == "-1");
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(Fleet, "of several servers, the one that takes writes is found") {
  const RedisServer second("p@ss word");
  url = fmt::format("{},127.0.0.1:{}?timeout=20", server.url(":p%40ss word@"), second.port);
  const RedisStore remote = store();
  remote.write("hone:a", "before");
  ask(fmt::format("REPLICAOF 127.0.0.1 {}", second.port));
  remote.write("hone:a", "after");
  CHECK(tell(second, "-a 'p@ss word' GET hone:a") == "after");
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(Fleet, "a server that lacks EVAL altogether, as a proxy may, is asked for it once") {
  const RedisServer plain("", {"--rename-command", "EVAL", ""});
  url = plain.url() + "?timeout=20";
  check_leases(store(), key_of(1), [&](const std::string& words) { return tell(plain, words); });
  CHECK(contains(tell(plain, "INFO errorstats"), "errorstat_ERR:count=1\r"));
  CHECK(warnings.empty());
  url = plain.url(":hunter2@");
  CHECK(contains(doctor(), "it has no password"));
}

TEST_CASE_FIXTURE(Fleet, "an application may ignore SIGCHLD, and be interrupted by signals at any time") {
  Child application([&] {
    std::signal(SIGCHLD, SIG_IGN);
    struct sigaction interrupt{};
    interrupt.sa_handler = [](int) {};
    sigaction(SIGALRM, &interrupt, nullptr);
    const itimerval often{{0, 500}, {0, 500}};
    setitimer(ITIMER_REAL, &often, nullptr);
    const std::string large(4 << 20, 'x');
    for (int i = 0; i < 3; ++i) {
      const RedisStore remote = store();
      remote.write("hone:a", large + std::to_string(i));
      if (remote.read("hone:a") != large + std::to_string(i)) return 1;
    }
    return static_cast<int>(warnings.size());
  });
  CHECK(application.wait() == 0);
}

TEST_CASE_FIXTURE(Fleet, "only its holder renews or releases a lease, whatever the user may run") {
  SUBCASE("a script") { ask("ACL SETUSER ann on '>pw' '~hone:*' +get +set +select +pexpire +eval"); }
  SUBCASE("a transaction") { ask("ACL SETUSER ann on '>pw' '~hone:*' +@all -@scripting"); }
  SUBCASE("half of a transaction") {
    ask("ACL SETUSER ann on '>pw' '~hone:*' +get +set +select +watch +multi");
  }
  SUBCASE("GET and SET") { ask("ACL SETUSER ann on '>pw' '~hone:*' +get +set +select"); }
  url = server.url("ann:pw@") + "/3?timeout=20";
  check_leases(store(), key_of(1), [&](const std::string& words) { return ask(words); });
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(Fleet, "without a script or a transaction, a lease that is near its end is left alone") {
  ask("ACL SETUSER default -@scripting -@transaction");
  const std::string name = "hone:lease:" + key_of(1).hex();
  ask("SET " + name + " mine@0000000000000001 PX 60000");
  store().release_lease(key_of(1), "mine");
  CHECK(std::stoi(ask("PTTL " + name)) > 1000);
  // A transaction is safe to the last moment.
  ask("ACL SETUSER default +@transaction");
  store().release_lease(key_of(1), "mine");
  CHECK(eventually([&] { return ask("EXISTS " + name) == "0"; }));
}

TEST_CASE_FIXTURE(Fleet, "hone doctor names a wrong login or a missing permission, and its remedy") {
  CHECK(contains(doctor(), "/3 answers"));
  url = server.url();
  CHECK(contains(doctor(), "put its password in HONE_REMOTE"));
  for (const char* login : {":hunter2@", "ann:hunter2@", "hunter2@"}) {
    url = server.url(login);
    const std::string finding = doctor();
    CHECK(contains(finding, "refused the user or password"));
    CHECK_FALSE(contains(finding, "hunter2"));
  }
  ask("ACL SETUSER ann on nopass '~other:*' +get +set");
  url = server.url("ann:@");
  CHECK(contains(doctor(), "give its user the permissions ~hone:*"));
}

TEST_CASE_FIXTURE(Fleet, "a result from before the server can be shared") {
  Cache({root / "a"}).put(query, {}, "code");
  host("a").share(query);
  CHECK(host("b").find(query).hit);
}

TEST_CASE_FIXTURE(Fleet, "hosts with folders of their own tune once in all, and run one config" *
                             doctest::skip(!HONE_HAS_CPU)) {
  const auto launch = [&](int number) {
    const Engine engine(
        {.cache_dir = root / std::to_string(number / 2), .remote = url, .secret = "our secret"});
    std::vector y(1000, 1.0F);
    const Kernel axpy =
        engine.load(HONE_SOURCE_DIR "/examples/axpy/axpy.cu", "axpy", {.directives = {"tune ITEMS = 1"}});
    axpy(y, y, 1, 1000);
    root.write("config " + std::to_string(number), axpy.prepare(y, y, 1, 1000).config().to_json());
    const Stats stats = engine.stats();
    return y[999] != 2
               ? 99
               : static_cast<int>(stats.trials + stats.compiles + (number == 8 ? 10 * stats.remote_hits : 0));
  };
  std::vector<Child> children;
  children.reserve(8);
  for (int i = 0; i < 8; ++i) children.emplace_back([&] { return launch(i); });
  int work = 0;
  for (Child& child : children) work += child.wait();
  CHECK(work == 3 + 3);
  CHECK(Child([&] { return launch(8); }).wait() == 20);
  for (int i = 1; i <= 8; ++i)
    CHECK(read_file(root / ("config " + std::to_string(i))) == read_file(root / "config 0"));
}

TEST_CASE("addresses are read, and a bad one is refused without being quoted") {
  const RedisAddress address = RedisAddress::parse("valkey://me:a@b%2Fc@[::1]:7000/2?timeout=0.5&expire=60");
  CHECK(address.describe() == "redis://[::1]:7000/2");
  CHECK(address.user == "me");
  CHECK(address.password == "a@b/c");
  CHECK(address.expire == 60);
  CHECK(RedisAddress::parse("redis://localhost").nodes.at(0).port == 6379);
  const RedisAddress secure = RedisAddress::parse("valkeys://me:@a:1,[::1],c/0?cacert=my%40ca.pem&sni=cache");
  CHECK(secure.describe() == "rediss://a:1,[::1]:6379,c:6379/0");
  CHECK(secure.tls.authorities == std::filesystem::current_path() / "my@ca.pem");
  CHECK(secure.tls.server_name == "cache");
  CHECK(RedisAddress::parse(" REDISS://my_host.example., b:2/\r\n").describe() ==
        "rediss://my_host.example.:6379,b:2/0");
  CHECK(RedisAddress::parse("redis://:a#b?c/d,e@localhost").password == "a#b?c/d,e");
  for (const char* url : {"hunter2",
                          "redis://:hunter2",
                          "redis://:hunter2@localhost:99999",
                          "redis://:hunter2%@localhost",
                          "http://:hunter2@localhost",
                          "redis://:hunter2@localhost?cacert=a",
                          "rediss://:hunter2@localhost?key=a",
                          "rediss://:hunter2@localhost?cacert=",
                          "rediss://:hunter2@localhost?cacert=/a@localhost",
                          "redis://:hunter2@localhost,,b",
                          "redis://localhost?hunter2=1",
                          "redis://localhost:1,password=hunter2,ssl=True",
                          "redis://localhost?password=a@hunter2",
                          "redis://localhost,pw=hunter2",
                          "redis://localhost -a hunter2",
                          "redis://me:hunter2:1",
                          "redis://:hunter2@localhost:1,redis://:hunter2@localhost:2",
                          "rediss://:hunter2@localhost#insecure",
                          "redis:hunter2",
                          " \n"}) {
    try {
      const Engine engine({.remote = url});
      FAIL_CHECK(url);
    } catch (const ConfigError& error) {
      CHECK(contains(error.what(), "HONE_REMOTE"));
      CHECK_FALSE(contains(error.what(), "hunter2"));
    }
  }
}

}  // namespace
}  // namespace hone::testing
