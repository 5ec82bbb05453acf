#include "frontend/types/text.h"

#include "support/testing.h"

using namespace hone::detail;

TEST_CASE("text loses its byte order mark, and keeps bytes that are not UTF-8") {
  const Text marked = read_text("\xEF\xBB\xBF// caf\xE9");
  CHECK(marked.content == "// caf\xE9");
  CHECK(marked.has_byte_order_mark);
  CHECK(marked.problem.empty());
  CHECK(read_text("\xEF\xBB").content == "\xEF\xBB");
  CHECK(!read_text("").has_byte_order_mark);
}

TEST_CASE("UTF-16 is no text, with or without its mark") {
  CHECK(read_text("\xFF\xFEx").problem == "the text is UTF-16; save it as UTF-8");
  CHECK(read_text("\xFE\xFFx").problem == "the text is UTF-16; save it as UTF-8");
  CHECK(read_text({"a\nb\0", 4}).problem.starts_with("line 2 has a zero byte"));
}

TEST_CASE("what is not UTF-8 becomes a question mark") {
  // Latin-1, an overlong form, a surrogate, and a sequence that is cut short.
  CHECK(valid_utf8("\xE9t \xC0\x80 \xED\xA0\x80 \xE2\x80") == "?t ? ? ?");
  CHECK((characters_of("\xC2\xA0\xFF\xF0\x9F\x98\x80") == U"\u00A0?\U0001F600"));
}
