#include <csignal>

#include "fixture.h"

using namespace hone;
using namespace hone::testing;
using trial::Outcome;
using worker::Pool;
using Status = Outcome::Status;

TEST_CASE("a worker checks and times calls, then frees its copies and serves the next runner") {
  acting_artifact();
  Pool pool({.idle_seconds = 600});
  auto runner = attached_runner(pool);
  const pid_t worker = only_child();
  const auto maps_snapshot = [&] {
    return contains(read_file("/proc/" + std::to_string(worker) + "/maps"), "hone-snapshot");
  };
  CHECK_ERROR(trial::Unavailable, runner->check(call_to(Act::add)), "no reference");
  CHECK(runner->set_reference(call_to(Act::add)).status == Status::ok);
  CHECK(runner->check(call_to(Act::add)).status == Status::ok);
  CHECK(runner->check(call_to(Act::add_twice)).detail.starts_with("y[0] is 21 where the reference has 11"));
  CHECK(runner->time(call_to(Act::add), 3).times.size() == 3);
  CHECK(maps_snapshot());
  runner.reset();
  CHECK(!maps_snapshot());

  runner = pool.open_runner(Device::cpu());
  CHECK_ERROR(trial::Unavailable, runner->time(call_to(Act::add), 1), "no snapshot");
  runner.reset();
  runner = attached_runner(pool);
  CHECK(runner->set_reference(call_to(Act::add_twice)).status == Status::ok);
  CHECK(runner->check(call_to(Act::add)).status == Status::wrong_result);
  CHECK(only_child() == worker);
}

TEST_CASE("a call that harms its worker costs that worker, and the reference carries over") {
  acting_artifact();
  Pool pool({.timeout_seconds = 2});
  const auto runner = attached_runner(pool);
  CHECK(runner->set_reference(call_to(Act::crash)).status == Status::crashed);
  REQUIRE(runner->set_reference(call_to(Act::add)).status == Status::ok);
  const auto check_harm = [&](Act act, Status status, const std::string& cause) {
    const Outcome outcome = runner->check(call_to(act));
    CHECK(outcome.status == status);
    CHECK_MESSAGE(contains(outcome.detail, cause), outcome.detail);
    CHECK(children_of().empty());
    CHECK(runner->time(call_to(Act::add), 1).status == Status::ok);
    CHECK(runner->check(call_to(Act::add)).status == Status::ok);
    CHECK(runner->check(call_to(Act::add_twice)).status == Status::wrong_result);
  };
  check_harm(Act::crash, Status::crashed, "SIGSEGV");
  check_harm(Act::fail_assertion, Status::crashed, "act != 4");
  check_harm(Act::overrun, Status::wrong_result, "past the end of 'y'");
  check_harm(Act::spin, Status::timed_out, "within 2 s");
}

TEST_CASE("a worker that dies between requests is replaced, and no kernel is blamed") {
  acting_artifact();
  Pool pool({.idle_seconds = 600});
  SUBCASE("a compiler") {
    CHECK(compile(pool).artifact.has_value());
    kill(only_child(), SIGKILL);
    CHECK(compile(pool).artifact.has_value());
  }
  SUBCASE("a runner's") {
    const auto runner = attached_runner(pool);
    CHECK(runner->set_reference(call_to(Act::add)).status == Status::ok);
    const pid_t worker = only_child();
    kill(worker, SIGKILL);
    // Once it is dead, writing to its socket would raise SIGPIPE.
    REQUIRE(eventually([&] { return status_field(worker, "State").starts_with('Z'); }));
    CHECK(runner->check(call_to(Act::add)).status == Status::ok);
  }
  CHECK(children_of().size() == 1);
}

TEST_CASE("idle workers exit and are reaped, but not one that a runner holds") {
  acting_artifact();
  Pool pool({.idle_seconds = 0.02});
  auto runner = attached_runner(pool);
  const std::vector<pid_t> held = children_of();
  CHECK(compile(pool).artifact.has_value());
  CHECK(eventually([&] { return children_of() == held; }));
  CHECK(runner->time(call_to(Act::add), 1).status == Status::ok);
  CHECK(children_of() == held);
  runner.reset();
  CHECK(eventually([] { return children_of().empty(); }));
}

TEST_CASE("a runner may outlive its pool") {
  acting_artifact();
  auto pool = std::make_unique<Pool>(worker::PoolOptions{});
  auto runner = attached_runner(*pool);
  pool.reset();
  CHECK(runner->time(call_to(Act::add), 1).status == Status::ok);
  runner.reset();
  CHECK(children_of().empty());
}

TEST_CASE("a device that does not exist makes trials unavailable") {
  Pool pool({});
  const auto runner = attached_runner(pool, Device::cuda(255));
  CHECK_ERROR(trial::Unavailable, runner->time(call_to(Act::add), 1), "");
}
