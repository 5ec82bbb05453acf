// Workers beside an application with habits of its own. Each application here is a forked child.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>

#include <atomic>
#include <csignal>
#include <set>

#include "fixture.h"

using namespace hone;
using namespace hone::testing;
using worker::Pool;
using Status = trial::Outcome::Status;
namespace fs = std::filesystem;

namespace {

/// A compile, a crash, and a check after it.
bool does_everything(Pool& pool) {
  const auto runner = attached_runner(pool);
  return compile(pool).artifact && runner->set_reference(call_to(Act::print)).status == Status::ok &&
         runner->check(call_to(Act::crash)).status == Status::crashed &&
         runner->check(call_to(Act::add)).status == Status::ok;
}

}  // namespace

TEST_CASE("a worker inherits no descriptor, signal setting or process group") {
  acting_artifact();
  const cache::Descriptor leaked(open("/dev/zero", O_RDONLY));
  const cache::Descriptor high(fcntl(leaked.get(), F_DUPFD, 200));
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  const auto usual = signal(SIGUSR2, SIG_IGN);
  Pool pool({});
  const auto runner = attached_runner(pool);
  signal(SIGUSR2, usual);
  pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
  REQUIRE(runner->time(call_to(Act::add), 1, true).status == Status::ok);

  const pid_t worker = only_child();
  std::multiset<std::string> open_files;
  for (const auto& entry : fs::directory_iterator("/proc/" + std::to_string(worker) + "/fd")) {
    const std::string target = fs::read_symlink(entry);
    open_files.insert(target.substr(0, target.find(':')));
  }
  CHECK(open_files == std::multiset<std::string>{"/dev/null", "/dev/null", "pipe", "socket", "/memfd"});
  // The C library keeps signals from 32 up for itself.
  for (const char* field : {"SigBlk", "SigIgn"})
    CHECK(std::stoull(status_field(worker, field), nullptr, 16) % (1U << 31) == 0);
  CHECK(getpgid(worker) == worker);
  rlimit core{};
  REQUIRE(prlimit(worker, RLIMIT_CORE, nullptr, &core) == 0);
  CHECK(core.rlim_max <= 1);
}

TEST_CASE("workers serve an application that") {
  acting_artifact();
  const TemporaryFolder root;
  std::function<void()> habit;
  SUBCASE("ignores SIGCHLD") {
    habit = [] { signal(SIGCHLD, SIG_IGN); };
  }
  SUBCASE("reaps every child") {
    habit = [] {
      signal(SIGCHLD, [](int) {
        const int error = errno;
        while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
        errno = error;
      });
    };
  }
  SUBCASE("has closed its standard streams") {
    habit = [] { close_range(0, ~0U, 0); };
  }
  SUBCASE("is interrupted all the time") {
    habit = [] {
      struct sigaction action{};
      action.sa_handler = [](int) {};
      sigaction(SIGALRM, &action, nullptr);
      const itimerval often{{0, 500}, {0, 500}};
      setitimer(ITIMER_REAL, &often, nullptr);
    };
  }
  SUBCASE("wants its output to itself") {
    habit = [&] {
      const int file = open(root.write("output", "").c_str(), O_WRONLY);
      dup2(file, STDOUT_FILENO);
      dup2(file, STDERR_FILENO);
    };
  }
  CHECK(status_of(fork_into([&] {
          habit();
          Pool pool({});
          return does_everything(pool);
        })) == 0);
  CHECK(read_file(root / "output").empty());
}

TEST_CASE("a worker stuck in a kernel ends with its killed parent, though a fork holds its socket") {
  acting_artifact();
  // Orphans come to this process, so that it can tell when they end.
  REQUIRE(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
  const pid_t application = fork_into([] {
    Pool pool({});
    const auto runner = attached_runner(pool);
    runner->time(call_to(Act::add), 1, true);
    fork_into([] { return pause() == 0; });
    return runner->time(call_to(Act::spin), 1, true).status == Status::ok;
  });
  pid_t worker = 0;
  pid_t holder = 0;
  CHECK(eventually([&] {
    for (const pid_t child : children_of(application)) (getpgid(child) == child ? worker : holder) = child;
    return worker != 0 && holder != 0 && worker != holder && status_field(worker, "State").starts_with('R');
  }));
  kill(application, SIGKILL);
  status_of(application);
  CHECK(eventually([&] { return waitpid(worker, nullptr, WNOHANG) == worker; }));
  for (const pid_t orphan : children_of()) {
    kill(orphan, SIGKILL);
    status_of(orphan);
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

TEST_CASE("the child of a fork gets workers of its own, and leaves its parent's alone") {
  acting_artifact();
  auto pool = std::make_unique<Pool>(worker::PoolOptions{.max_compilers = 1, .idle_seconds = 600});
  auto runner = attached_runner(*pool);
  REQUIRE(runner->set_reference(call_to(Act::add)).status == Status::ok);
  REQUIRE(compile(*pool).artifact.has_value());
  const std::vector<pid_t> workers = children_of();

  // It holds the only permit nearly all the time.
  std::atomic<int> failures = 0;
  std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) failures += compile(*pool).artifact ? 0 : 1;
  });
  for (const bool uses_them : {true, false, true, true}) {
    CHECK(status_of(fork_into([&] {
            const bool works =
                !uses_them || (compile(*pool).artifact &&
                               runner->check(call_to(Act::add_twice)).status == Status::wrong_result &&
                               children_of().size() == 2);
            runner.reset();
            pool.reset();
            return works && children_of().empty();
          })) == 0);
  }
  busy = {};
  CHECK(failures == 0);
  CHECK(runner->check(call_to(Act::add)).status == Status::ok);
  CHECK(children_of() == workers);
}
