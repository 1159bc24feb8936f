#include "envscrub/redactor.hpp"

#include <algorithm>
#include <optional>

#include "common/secrets/mask.hpp"
#include "envscrub/known_values.hpp"
#include "envscrub/pattern_scanner.hpp"

namespace lanekeep::envscrub {
namespace {

constexpr std::size_t kSlice = std::size_t{64} << 10;  // Bounds memory, however much is fed at once.
constexpr std::size_t kMostPatterns = 1000;            // Each makes its own pass over every byte.

}  // namespace

// Every scanner sees the original bytes, so that one's mask cannot hide a secret from another. Spans that
// touch become one mask.
struct Redactor::State {
  Strings values;
  std::optional<ValueScanner> known;  // Built when the first bytes come.
  std::vector<PatternScanner> patterns;
  secrets::ShapeScanner shapes;

  std::string bytes;  // From offset `base` on.
  std::uint64_t base = 0;
  std::uint64_t written = 0;  // All before this offset has gone out, plain or masked.
  bool in_mask = false;       // The last thing written was a mask.
  std::vector<secrets::Span> spans;

  void advance(bool last, std::string& out) {
    if (!known) known.emplace(values);
    const secrets::Window window{bytes, base, last};
    auto decided = std::min(shapes.scan(window, spans), known->scan(window, spans));
    for (auto& pattern : patterns) decided = std::min(decided, pattern.scan(window, spans));

    if (!std::ranges::is_sorted(spans, {}, &secrets::Span::begin))
      std::ranges::sort(spans, {}, &secrets::Span::begin);
    auto span = spans.begin();
    for (; span != spans.end() && span->begin <= decided; ++span) {
      copy_up_to(span->begin, out);
      if (!std::exchange(in_mask, true)) out += secrets::kMask;
      written = std::max(written, span->end);
    }
    spans.erase(spans.begin(), span);
    copy_up_to(decided, out);

    if (decided > base + secrets::kLookBehind) {
      bytes.erase(0, decided - secrets::kLookBehind - base);
      base = decided - secrets::kLookBehind;
    }
  }

  void copy_up_to(std::uint64_t offset, std::string& out) {
    if (offset <= written) return;
    out.append(bytes, written - base, offset - written);
    written = offset;
    in_mask = false;
  }

  void restart() {
    if (known) known->restart();
    for (auto& pattern : patterns) pattern.restart();
    shapes = {};
    bytes.clear();
    base = written = 0;
    in_mask = false;
  }
};

Result<Redactor> Redactor::make(const RedactionRules& rules) {
  if (rules.patterns.size() > kMostPatterns)
    return fail("there are more than ", kMostPatterns, " redaction patterns; join some with |");
  auto state = std::make_unique<State>();
  state->values = rules.values;
  for (const auto& pattern : rules.patterns) {
    auto scanner = PatternScanner::make(pattern);
    if (!scanner) {
      return fail("redaction pattern ", state->patterns.size() + 1, " is not valid RE2 (",
                  scanner.error().message, "); correct it");
    }
    state->patterns.push_back(std::move(*scanner));
  }
  return Redactor(std::move(state));
}

Redactor::Redactor(std::unique_ptr<State> state) : state_(std::move(state)) {}
Redactor::Redactor(Redactor&&) noexcept = default;
Redactor& Redactor::operator=(Redactor&&) noexcept = default;
Redactor::~Redactor() = default;

void Redactor::feed(std::string_view bytes, std::string& out) {
  for (; !bytes.empty(); bytes.remove_prefix(std::min(kSlice, bytes.size()))) {
    state_->bytes += bytes.substr(0, kSlice);
    state_->advance(false, out);
  }
}

void Redactor::finish(std::string& out) {
  if (!state_->bytes.empty()) state_->advance(true, out);
  state_->restart();
}

std::string Redactor::redact(std::string_view text) {
  std::string out;
  feed(text, out);
  finish(out);
  return out;
}

}  // namespace lanekeep::envscrub
