// How the cache scales, how often a fleet tunes, and what killed writers and damage can do.
#include <fstream>
#include <random>

#include "bench/bench.h"
#include "cache/format/payloads.h"
#include "cache/lookup/cache.h"
#include "cache/stores/disk_store.h"
#include "engine/stored/stored.h"
#include "support/processes.h"

namespace hone::bench {
namespace {

namespace fs = std::filesystem;
using testing::Child;

cache::Query query_of(int number) { return {cache::Kind::binary, cache::key_of(number), "tool"}; }

std::string payload_of(int number) {
  return cache::encode(stored::Binary{{"k" + std::to_string(number), "k.cu", "T=f32", "sm_90a"},
                                      "{}",
                                      "",
                                      {},
                                      backend::Artifact{std::string(2000, static_cast<char>(number))}});
}

/// Writes results and their indexes straight to their files: through a Cache, filling would take most of the
/// run.
void fill(const fs::path& folder, int entries) {
  const cache::DiskStore disk(folder);
  disk.create();
  const auto write = [&](const cache::Entry& entry) {
    const fs::path path = disk.path_of(entry.key);
    fs::create_directory(path.parent_path());
    std::ofstream(path, std::ios::binary) << encode_entry(entry);
  };
  for (int i = 0; i < entries / 2; ++i) {
    const cache::Result result{query_of(i).request, 0, "tool", {}, payload_of(i)};
    const cache::Digest key = result_key(cache::Kind::binary, result);
    write({cache::Kind::binary, key, encode(result)});
    write({cache::Kind::index, index_key(cache::Kind::binary, result.request, 0),
           encode(cache::Index{{"tool", {}, key}})});
  }
}

void report_scaling() {
  const ScratchFolder scratch("scale");
  const auto folder = [&](int entries) { return scratch.path / std::to_string(entries); };
  for (const int entries : {100, 10'000, 100'000}) fill(folder(entries), entries);
  const cache::Cache small({folder(100)});
  const cache::Cache large({folder(100'000)});
  for (const bool spread : {false, true}) {
    std::vector<double> times[2];
    std::minstd_rand random;
    for (int i = 0; i < 20'000; ++i) {
      const int number = spread ? static_cast<int>(random() % (i % 2 == 0 ? 50 : 50'000)) : i / 2 % 50;
      times[i % 2].push_back(1e6 * seconds_of([&] {
                               if (!(i % 2 == 0 ? small : large).find(query_of(number)).hit)
                                 throw std::runtime_error("an entry was missed");
                             }));
    }
    report(spread ? "a hit on any of 100,000 entries" : "a hit on 100 of 100,000 entries", median(times[1]),
           "of 100 entries", median(times[0]), "us", "at most 1.2");
  }
  for (const char* words : {"ls", "prune --max-size 0"}) {
    const auto each = [&](int entries) {
      return 1e6 / entries * seconds_of([&] {
               const std::string command = fmt::format("HONE_CACHE_DIR={} {} cache {} >/dev/null",
                                                       quote(folder(entries)), quote(HONE_PROGRAM), words);
               if (std::system(command.c_str()) != 0) throw std::runtime_error(command + " failed");
             });
    };
    const double baseline = each(10'000);
    report(fmt::format("{}, for each of 100,000", words), each(100'000), "for each of 10,000", baseline, "us",
           "about 1");
  }
}

/// With no folder to keep what they find, the readers ask the server each time.
void report_remote(const std::string& remote) {
  const ScratchFolder scratch("remote");
  const cache::Options reader{.remote = remote, .secret = "shared"};
  const auto microseconds = [](int count, const auto& find) {
    std::vector<double> times(static_cast<std::size_t>(count));
    for (double& time : times) {
      time = 1e6 * seconds_of([&] {
               if (!find().hit) throw std::runtime_error("an entry was missed");
             });
    }
    return median(times);
  };
  const cache::Cache writer({.folder = scratch.path, .remote = remote, .secret = "shared"});
  const cache::Cache connected(reader);
  for (const int kilobytes : {10, 1000}) {
    const cache::Query query = query_of(kilobytes);
    writer.put(query, {}, std::string(static_cast<std::size_t>(1000 * kilobytes), 'x'));
    const double local = microseconds(200, [&] { return writer.find(query); });
    report(fmt::format("a remote hit on {} kB", kilobytes),
           microseconds(200, [&] { return connected.find(query); }), "a local one", local, "us");
    report("the same, with starting the client",
           microseconds(50, [&] { return cache::Cache(reader).find(query); }), "a local one", local, "us");
  }
}

void report_fleet(int processes, const std::string& remote) {
  const ScratchFolder scratch("fleet");
  fs::create_directory(scratch.path);
  std::vector<Child> children;
  children.reserve(static_cast<std::size_t>(processes));
  for (int i = 0; i < processes; ++i) {
    children.emplace_back([&] {
      const Engine engine({.cache_dir = scratch.path / std::to_string(remote.empty() ? 0 : i),
                           .remote = remote,
                           .secret = "shared"});
      std::vector y(1 << 16, 1.0F);
      const Kernel axpy = load_axpy(engine);
      axpy(y, y, 1, y.size());
      std::ofstream(scratch.path / fmt::format("{}.json", i))
          << axpy.prepare(y, y, 1, y.size()).config().to_json();
      return y.back() != 2 ? 99 : engine.stats().trials > 0 ? 1 : 0;
    });
  }
  int tunings = 0;
  std::map<Config, int> configs;
  for (int i = 0; i < processes; ++i) {
    const int status = children[static_cast<std::size_t>(i)].wait();
    if (status != 0 && status != 1) throw std::runtime_error("a process failed");
    tunings += status;
    ++configs[Config::load(scratch.path / fmt::format("{}.json", i))];
  }
  fmt::print("  {} cold processes, {}: tunings {}, distinct configs {} (goal: 1 and 1)\n", processes,
             remote.empty() ? "one folder" : "separate folders and one Redis", tunings, configs.size());
}

/// Returns the number of wrong results.
int report_abuse() {
  const ScratchFolder scratch("abuse");
  const cache::Cache cache({.folder = scratch.path, .max_entries = 60});
  std::minstd_rand random;
  int wrong = 0;
  int hits = 0;
  for (int round = 0; round < 1000; ++round) {
    {
      const Child writer([&] {
        for (int i = round;; ++i) {
          const auto claim = cache.claim(query_of(i % 40), 1e5);
          cache.put(query_of(i % 40), {}, payload_of(i % 40));
        }
        return 0;
      });
      usleep(static_cast<useconds_t>(random() % 4000));
    }
    for (int i = 0; i < 40; ++i) {
      const cache::Lookup lookup = cache.find(query_of(i));
      hits += lookup.hit ? 1 : 0;
      wrong += lookup.hit && lookup.hit->payload != payload_of(i) ? 1 : 0;
    }
  }
  fmt::print("  1,000 writers killed at random: {} hits, {} wrong\n", hits, wrong);

  const ScratchFolder damaged("damage");
  fill(damaged.path, 20'000);
  const cache::DiskStore disk(damaged.path);
  const cache::Cache victim({damaged.path});
  int served = 0;
  int repaired = 0;
  for (int i = 0; i < 10'000; ++i) {
    const cache::Query query = query_of(i);
    const std::string path = disk.path_of(i % 2 == 0 ? victim.find(query).hit.value().key
                                                     : index_key(query.kind, query.request, 0));
    std::string bytes = (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
    const std::size_t at = random() % bytes.size();
    switch (random() % 4) {
      case 0: bytes.resize(at); break;
      case 1: bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8); break;
      case 2: bytes.insert(at, "x"); break;
      default: bytes = cache::encode_entry({query.kind, cache::key_of(-1), payload_of(i + 1)});
    }
    std::ofstream(path, std::ios::binary) << bytes;
    served += victim.find(query).hit ? 1 : 0;
    victim.put(query, {}, payload_of(i));
    repaired += victim.find(query).hit.value().payload == payload_of(i) ? 1 : 0;
  }
  fmt::print("  10,000 damaged entries: {} served, {} repaired\n", served, repaired);
  return wrong + served + (10'000 - repaired);
}

}  // namespace
}  // namespace hone::bench

int main() try {
  using namespace hone::bench;
  report_scaling();
  report_remote(hone::testing::RedisServer().url());
  report_fleet(16, "");
  report_fleet(4, hone::testing::RedisServer().url());
  return report_abuse() == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
