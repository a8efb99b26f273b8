#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace fenceline {

// Collects the indented body of a function.
class SourceWriter {
 public:
  void add(std::string_view lines) {
    for (std::size_t end = 0; end != std::string_view::npos; lines.remove_prefix(end + 1)) {
      end = lines.find('\n');
      text_.append(2 * depth_, ' ').append(lines.substr(0, end)).push_back('\n');
    }
  }

  template <typename... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    add(fmt::format(format, std::forward<Values>(values)...));
  }

  // Starts a braced block after `head`, which may be empty.
  void open(const std::string& head) {
    add(head.empty() ? "{" : head + " {");
    ++depth_;
  }

  void close() {
    --depth_;
    add("}");
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::size_t depth_ = 1;
};

}  // namespace fenceline
