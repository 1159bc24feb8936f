#include "lane/policy/document.hpp"

#include <iconv.h>

#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::policy {
namespace {

// Windows PowerShell and Notepad save UTF-16, with a byte order mark.
std::optional<std::string> to_utf8(std::string_view bytes) {
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF"))
    return std::string(without_bom(bytes));
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  if (converter == reinterpret_cast<iconv_t>(-1)) return std::nullopt;
  std::string text(bytes.size() * 2, '\0');
  char* from = const_cast<char*>(bytes.data());
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  ::iconv(converter, &from, &unread, &to, &room);
  ::iconv_close(converter);
  if (unread != 0) return std::nullopt;
  text.resize(text.size() - room);
  return text;
}

// The JSON library says neither where a token is nor takes a trailing comma. So this lists where each key,
// value and bracket starts, and blanks such commas. It judges nothing: the library does.
std::vector<std::size_t> find_tokens(std::string& text) {
  const auto past = [&](std::size_t found, std::size_t length) {
    return std::min(found, text.size()) + length;
  };
  std::vector<std::size_t> starts;
  std::size_t comma = std::string::npos;
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (text.compare(at, 2, "//") == 0) {
      at = past(text.find_first_of("\r\n", at), 0);
    } else if (text.compare(at, 2, "/*") == 0) {
      at = past(text.find("*/", at + 2), 2);
    } else if (contains(" \t\r\n:,", {&c, 1})) {
      if (c == ',' && !starts.empty() && !contains("[{", {&text[starts.back()], 1})) comma = at;
      ++at;
    } else {
      if ((c == ']' || c == '}') && comma != std::string::npos) text[comma] = ' ';
      comma = std::string::npos;
      starts.push_back(at++);
      if (c == '"') {
        while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
        ++at;
      } else if (!contains("[]{}", {&c, 1})) {
        at = past(text.find_first_of(" \t\r\n:,[]{}/\"", at), 0);
      }
    }
  }
  return starts;
}

// The library's own words, less its position and its jargon.
std::string plain_words(std::string_view complaint, std::string_view token) {
  if (token.starts_with('#')) return "comments start with //, not #";
  if (token.starts_with('\'') || token.starts_with("“")) return "write text between plain double quotes";
  if (contains(complaint, "ill-formed UTF-8")) return "this text is not UTF-8; save the file as UTF-8";
  if (contains(complaint, "after backslash")) return "write a backslash as \\\\, or use / in paths";
  if (contains(complaint, "control character")) return "this text has no closing quote on its line";
  if (contains(complaint, "end of input;")) return "the file ends too early; close each {, [ and quote";
  if (contains(complaint, "invalid literal")) return "this is not JSON; put keys and text in double quotes";
  const auto dash = complaint.find(" - ");
  if (dash != std::string_view::npos) complaint.remove_prefix(dash + 3);
  const bool lacks_comma = complaint.ends_with("expected '}'") || complaint.ends_with("expected ']'");
  return concat(complaint.substr(0, complaint.find("; last read")),
                lacks_comma ? " or a comma before this" : "");
}

class TreeBuilder final : public nlohmann::json_sax<Json> {
 public:
  TreeBuilder(std::string_view text, std::vector<std::size_t> tokens)
      : text_(text), tokens_(std::move(tokens)) {}

  bool null() override { return add(Node::Kind::kNull, {}); }
  bool boolean(bool value) override { return add(Node::Kind::kBoolean, value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(Node::Kind::kNumber, concat(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(Node::Kind::kNumber, concat(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    return add(Node::Kind::kNumber, text);
  }
  bool string(string_t& value) override { return add(Node::Kind::kString, value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Node::Kind::kObject); }
  bool start_array(std::size_t /*size*/) override { return open(Node::Kind::kArray); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    key_ = name;
    key_offset_ = take_offset();
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    fault_offset = take_offset();
    fault = plain_words(error.what(), text_.substr(fault_offset));
    return false;
  }

  Node top;  // Its one child is the document.
  std::string fault;
  std::size_t fault_offset = 0;

 private:
  std::size_t take_offset() { return next_ < tokens_.size() ? tokens_[next_++] : text_.size(); }

  bool add(Node::Kind kind, std::string text) {
    const bool has_nul = contains(text, {"\0", 1}) || contains(key_, {"\0", 1});
    fault_offset = take_offset();
    open_.back()->children.push_back(
        {kind, std::move(text), {}, std::exchange(key_, {}), fault_offset, key_offset_});
    if (has_nul) fault = "text cannot hold a NUL character; remove the \\u0000";
    if (open_.size() > kDeepestJson) fault = concat("nested deeper than ", kDeepestJson, " levels");
    return fault.empty();
  }

  bool open(Node::Kind kind) {
    const bool added = add(kind, {});
    open_.push_back(&open_.back()->children.back());
    return added;
  }

  bool close() {
    take_offset();
    open_.pop_back();
    return true;
  }

  std::string_view text_;
  std::vector<std::size_t> tokens_;
  std::size_t next_ = 0;
  std::vector<Node*> open_{&top};
  std::string key_;
  std::size_t key_offset_ = 0;
};

}  // namespace

Result<Document> Document::parse(std::string_view bytes, std::string file_name, std::string_view lack) {
  Document document;
  document.file_name_ = std::move(file_name);
  if (bytes.size() > kLongestDocument)
    return document.fault(0, "the file is larger than 1 MiB; is it a policy?");
  auto text = to_utf8(bytes);
  if (!text) return document.fault(0, "the file is damaged UTF-16; save it as UTF-8");
  document.text_ = std::move(*text);
  // The library would take a NUL for the end of the file.
  if (const auto nul = document.text_.find('\0'); nul != std::string::npos) {
    return document.fault(nul, "the file holds a NUL byte; save it as UTF-8");
  }
  auto tokens = find_tokens(document.text_);
  if (tokens.empty()) return document.fault(0, concat("the file holds no ", lack));
  TreeBuilder builder(document.text_, std::move(tokens));
  if (!Json::sax_parse(document.text_, &builder, Json::input_format_t::json, /*strict=*/true,
                       /*ignore_comments=*/true)) {
    return document.fault(builder.fault_offset, builder.fault);
  }
  document.root_ = std::move(builder.top.children.front());
  return document;
}

tl::unexpected<Error> Document::fault(std::size_t offset, std::string_view message) const {
  std::size_t line = 1;
  std::size_t column = 1;
  for (std::size_t at = 0; at < offset && at < text_.size(); ++at) {
    if (text_[at] == '\n' || (text_[at] == '\r' && text_[at + 1] != '\n')) {
      ++line;
      column = 1;
    } else if ((text_[at] & 0xC0) != 0x80) {
      ++column;
    }
  }
  return fail(file_name_, ':', line, ':', column, ": ", message);
}

}  // namespace lanekeep::policy
