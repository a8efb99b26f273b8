#include "litmus/syntax/encoding.hpp"

#include <cstdint>

namespace fenceline {
namespace {

using namespace std::string_view_literals;

struct Encoding {
  std::size_t unit_bytes = 1;
  bool big_endian = false;
};

// A JSON text starts with an ASCII character, so where there is no mark its zero bytes tell.
Encoding detect(std::string_view bytes) {
  if (bytes.size() < 4) return {};
  if (bytes.starts_with("\0\0"sv)) return {4, true};
  if (bytes.substr(2, 2) == "\0\0"sv) return {4, false};
  if (bytes.starts_with("\xfe\xff") || bytes[0] == '\0') return {2, true};
  if (bytes.starts_with("\xff\xfe") || bytes[1] == '\0') return {2, false};
  return {};
}

void append_utf8(std::string& text, std::uint32_t code) {
  const auto put = [&](std::uint32_t byte) { text += static_cast<char>(byte); };
  if (code < 0x80) return put(code);
  if (code > 0x10ffff) return put(0xff);
  const unsigned trailing = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  put((0xff80U >> trailing & 0xffU) | code >> (6 * trailing));
  for (unsigned i = trailing; i-- > 0;) put(0x80U | (code >> (6 * i) & 0x3fU));
}

std::string transcode(std::string_view bytes, Encoding encoding) {
  const auto unit_at = [&](std::size_t offset) {
    std::uint32_t unit = 0;
    for (std::size_t i = 0; i < encoding.unit_bytes; ++i) {
      const std::size_t place = encoding.big_endian ? i : encoding.unit_bytes - 1 - i;
      unit = unit << 8U | static_cast<unsigned char>(bytes[offset + place]);
    }
    return unit;
  };
  std::string text;
  std::size_t offset = 0;
  for (; offset + encoding.unit_bytes <= bytes.size(); offset += encoding.unit_bytes) {
    std::uint32_t code = unit_at(offset);
    if (encoding.unit_bytes == 2 && code >> 10U == 0x36 && offset + 4 <= bytes.size() &&
        unit_at(offset + 2) >> 10U == 0x37) {
      offset += 2;
      code = 0x10000 + ((code & 0x3ffU) << 10U | (unit_at(offset) & 0x3ffU));
    }
    append_utf8(text, code);
  }
  return text.append(bytes.substr(offset));
}

}  // namespace

std::string as_utf8(std::string_view bytes) {
  const Encoding encoding = detect(bytes);
  const std::string decoded = encoding.unit_bytes == 1 ? std::string(bytes) : transcode(bytes, encoding);
  std::string_view rest = decoded;
  while (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);

  std::string text;
  for (std::size_t i = 0; i < rest.size(); ++i) {
    if (rest.substr(i, 2) != "\r\n") text += rest[i] == '\r' ? '\n' : rest[i];
  }
  return text;
}

}  // namespace fenceline
