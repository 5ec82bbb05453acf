# Run at build time: writes OUTPUT, which defines build_stamp() as a digest of the files in the list SOURCES.
set(digests "")
foreach(source IN LISTS SOURCES)
  file(SHA256 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 stamp "${digests}")
string(SUBSTRING ${stamp} 0 16 stamp)
file(WRITE ${OUTPUT} "#include <string_view>
namespace hone::worker {
std::string_view build_stamp() { return \"${stamp}\"; }
}
")
