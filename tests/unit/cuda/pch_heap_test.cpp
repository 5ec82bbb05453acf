#include "backends/cuda/compiler/pch_heap.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "support.h"

using namespace hone::testing;

TEST_CASE("the heap of PCHs has the bytes that mmap would give") {
  constexpr int writable = PROT_READ | PROT_WRITE;
  constexpr std::size_t piece = 65536;
  const TemporaryFolder folder;
  folder.write("pieces", std::string(piece, 'a') + std::string(piece, 'b') + "end");
  const int file = open((folder / "pieces").c_str(), O_RDONLY | O_CLOEXEC);
  const int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
  auto* heap = static_cast<char*>(
      cuda::map_for_nvrtc(nullptr, cuda::pch_heap_bytes, writable, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(heap != MAP_FAILED);
  const auto map = [&](char* address, int descriptor, off_t offset) {
    REQUIRE(cuda::map_for_nvrtc(address, piece, writable, MAP_PRIVATE | MAP_FIXED, descriptor, offset) ==
            address);
    return std::string_view(address, piece);
  };
  const auto clear = [&] {
    REQUIRE(cuda::map_for_nvrtc(heap, cuda::pch_heap_bytes, writable, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                                -1, 0) == heap);
  };
  const auto file_is_mapped = [&] {
    std::ostringstream maps;
    maps << std::ifstream("/proc/self/maps").rdbuf();
    return contains(maps.str(), "/pieces");
  };

  CHECK(map(heap + piece, file, piece) == std::string(piece, 'b'));
  CHECK(map(heap, file, 0) == std::string(piece, 'a'));
  CHECK(map(heap, zeros, piece) == std::string(piece, '\0'));
  CHECK(heap[piece] == 'b');
  CHECK(!file_is_mapped());

  SUBCASE("its pages stay for the next compile") {
    heap[5 * piece] = 'c';
    clear();
    unsigned char residence = 0;
    REQUIRE(mincore(heap + piece, 1, &residence) == 0);
    CHECK(residence % 2 == 1);
    // That one is smaller.
    map(heap, file, 0);
    heap[piece] = 'd';
    clear();
    REQUIRE(mincore(heap + piece, 1, &residence) == 0);
    CHECK(residence % 2 == 0);
  }
  SUBCASE("a file that ends early is mapped") {
    CHECK(map(heap + piece, file, 2 * piece).starts_with(std::string_view("end\0", 4)));
    CHECK(file_is_mapped());
    clear();
  }
  SUBCASE("so is one where the heap cannot be written") {
    REQUIRE(mprotect(heap, piece, PROT_NONE) == 0);
    CHECK(map(heap, file, 0) == std::string(piece, 'a'));
    CHECK(file_is_mapped());
    clear();
  }
  SUBCASE("a hole is filled") {
    REQUIRE(munmap(heap, piece) == 0);
    clear();
  }
  CHECK(std::string_view(heap, 6 * piece).find_first_not_of('\0') == std::string_view::npos);
  CHECK(!file_is_mapped());
  munmap(heap, cuda::pch_heap_bytes);
  close(file);
  close(zeros);
}
