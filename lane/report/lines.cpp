#include "lane/report/lines.hpp"

#include <fcntl.h>

#include "common/sys/file.hpp"
#include "common/sys/pieces.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::report {

Result<> for_each_line(const std::string& path, const std::function<Result<>(const LinePart&)>& sink) {
  constexpr std::size_t kShortestPart = std::size_t{256} << 10;
  const auto file = TRY(open_file(path, O_RDONLY));
  std::string held;
  bool starts = true;
  TRY(for_each_piece(file.get(), path, [&](std::string_view piece) -> Result<> {
    std::string_view rest = held.append(piece);
    for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      TRY(sink({rest.substr(0, end + 1), std::exchange(starts, true), true}));
      rest.remove_prefix(end + 1);
    }
    if (rest.size() > kShortestPart) {
      const auto whole = whole_characters(rest);
      TRY(sink({rest.substr(0, whole), std::exchange(starts, false), false}));
      rest.remove_prefix(whole);
    }
    held.erase(0, held.size() - rest.size());
    return {};
  }));
  return held.empty() && starts ? Result<>() : sink({held, starts, true});
}

}  // namespace lanekeep::report
