#include "envscrub/known_values.hpp"

#include <algorithm>

#include "envscrub/spellings.hpp"

namespace lanekeep::envscrub {
namespace {

constexpr std::size_t kLongestBreak = 3;  // A terminal turns \r\n into \r\r\n.

}  // namespace

ValueScanner::ValueScanner(const Strings& values) {
  for (const auto& value : values) {
    for (const auto& spelling : spellings_of(value)) add(spelling);
  }
  link_fallbacks();
}

void ValueScanner::add(std::string_view spelling) {
  if (spelling.size() < 3) {
    may_start_.fill(1);
  } else {
    may_start_[secrets::trigram_slot(spelling.data())] = 1;
  }
  std::uint32_t node = 0;
  for (const unsigned char byte : spelling) {
    auto next = child_of(node, byte);
    if (next == 0) {
      next = static_cast<std::uint32_t>(nodes_.size());
      nodes_.push_back({.sibling = nodes_[node].child, .depth = nodes_[node].depth + 1, .byte = byte});
      nodes_[node].child = next;
      if (node == 0) first_[byte] = next;
    }
    node = next;
  }
  nodes_[node].matched = nodes_[node].depth;
}

void ValueScanner::link_fallbacks() {
  std::vector<std::uint32_t> by_depth{0};
  for (std::size_t i = 0; i < by_depth.size(); ++i) {
    const auto parent = by_depth[i];
    for (auto child = nodes_[parent].child; child != 0; child = nodes_[child].sibling) {
      auto& node = nodes_[child];
      node.fallback = parent == 0 ? 0 : step(nodes_[parent].fallback, node.byte);
      node.matched = std::max(node.matched, nodes_[node.fallback].matched);
      by_depth.push_back(child);
    }
  }
}

std::uint32_t ValueScanner::child_of(std::uint32_t node, unsigned char byte) const {
  if (node == 0) return first_[byte];
  auto child = nodes_[node].child;
  while (child != 0 && nodes_[child].byte != byte) child = nodes_[child].sibling;
  return child;
}

std::uint32_t ValueScanner::step(std::uint32_t node, unsigned char byte) const {
  for (;; node = nodes_[node].fallback) {
    const auto next = child_of(node, byte);
    if (next != 0 || node == 0) return next;
  }
}

bool ValueScanner::passes_over_line_break(unsigned char byte, std::uint64_t offset) {
  const auto& node = nodes_[state_];
  if (node.depth < kWrapsAfter || node.child == 0 || child_of(state_, byte) != 0) return false;
  // A whole secret and then a newline is a finished line.
  if (node.matched == node.depth) return false;
  if (breaks_.size() >= kLongestBreak && breaks_[breaks_.size() - kLongestBreak] == offset - kLongestBreak) {
    return false;
  }
  const auto start = start_of(offset, node.depth);
  while (!breaks_.empty() && breaks_.front() < start) breaks_.pop_front();
  breaks_.push_back(offset);
  return true;
}

std::uint64_t ValueScanner::start_of(std::uint64_t end, std::uint32_t length) const {
  auto start = end - length;
  for (auto skipped = breaks_.rbegin(); skipped != breaks_.rend() && *skipped >= start; ++skipped) --start;
  return start;
}

std::uint64_t ValueScanner::scan(const secrets::Window& window, std::vector<secrets::Span>& spans) {
  const auto text = window.bytes;
  for (std::size_t at = position_ - window.base; nodes_.size() > 1 && at < text.size(); ++at) {
    if (state_ == 0) at = secrets::next_trigram(may_start_, text, at);
    const auto byte = static_cast<unsigned char>(text[at]);
    if ((byte == '\n' || byte == '\r') && passes_over_line_break(byte, window.base + at)) continue;
    state_ = step(state_, byte);
    if (const auto length = nodes_[state_].matched; length > 0) {
      const auto end = window.base + at + 1;
      const auto start = start_of(end, length);
      if (!spans.empty() && spans.back().begin <= start && start <= spans.back().end &&
          spans.back().end <= end) {
        spans.back().end = end;
      } else {
        spans.push_back({start, end});
      }
    }
  }
  position_ = window.end();
  return window.last || state_ == 0 ? position_ : start_of(position_, nodes_[state_].depth);
}

void ValueScanner::restart() {
  state_ = 0;
  position_ = 0;
  breaks_.clear();
}

}  // namespace lanekeep::envscrub
