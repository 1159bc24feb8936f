#include "broker/server/message_reader.hpp"

#include <boost/beast/http/basic_parser.hpp>

namespace lanekeep::broker {
namespace {

namespace http = boost::beast::http;
using BeastError = boost::beast::error_code;
using BeastText = boost::beast::string_view;

constexpr std::string_view kShortestLastChunk = "0\r\n\r\n";

tl::unexpected<Error> too_large() {
  return tl::unexpected(
      Error{concat("a head has at most ", kLongestHead >> 10, " KiB, in ", kMostFields, " fields"), E2BIG});
}

template <bool kIsRequest>
class BeastReader final : public MessageReader, private http::basic_parser<kIsRequest> {
  using Parser = http::basic_parser<kIsRequest>;

 public:
  explicit BeastReader(Expect expect) {
    Parser::header_limit(kLongestHead);
    Parser::body_limit(UINT64_MAX);  // A body passes through, and is never held.
    Parser::skip(expect == Expect::kResponseWithoutBody);
  }

  Result<> feed(std::string& input, std::string& body) override {
    // Beast asserts, when asked again about a last chunk, that it has as many bytes as the shortest one.
    if (in_chunk_line_ && input.starts_with('0') && input.size() < kShortestLastChunk.size()) return {};
    body_ = &body;
    const bool in_head = !has_head();
    BeastError error;
    std::size_t used = 0;
    while (used < input.size() && !error && !is_done() && in_head != has_head()) {
      used += Parser::put(boost::asio::const_buffer(input.data() + used, input.size() - used), error);
    }
    input.erase(0, used);
    // Beast counts its limit afresh in each call, and has none for the line that starts a chunk.
    head_size_ += in_head ? used : 0;
    const bool waiting = error == http::error::need_more;
    in_chunk_line_ = waiting && !in_head;
    if (error == http::error::header_limit || head_size_ > kLongestHead ||
        head_.fields.size() > kMostFields || (waiting && input.size() > kLongestHead)) {
      return too_large();
    }
    if (error && !waiting) return fail(error.message());
    return in_head && has_head() ? check_framing(head_) : Result<>{};
  }

  Result<> feed_end() override {
    BeastError error;
    if (has_head()) Parser::put_eof(error);
    if (error || !has_head()) return fail("the connection ended early");
    return {};
  }

  [[nodiscard]] bool has_head() const override { return Parser::is_header_done(); }
  [[nodiscard]] bool is_done() const override { return Parser::is_done(); }
  [[nodiscard]] const Head& head() const override { return head_; }
  [[nodiscard]] bool keeps_alive() const override { return Parser::keep_alive(); }

 private:
  void on_request_impl(http::verb, BeastText method, BeastText target, int version, BeastError&) override {
    head_ = {.method = std::string(method), .target = std::string(target), .version = version};
  }
  void on_response_impl(int status, BeastText reason, int version, BeastError& error) override {
    head_ = {.status = status, .reason = std::string(reason), .version = version};
    if (status < 100) error = http::error::bad_status;
  }
  void on_field_impl(http::field, BeastText name, BeastText value, BeastError&) override {
    if (!has_head())
      head_.fields.push_back({std::string(name), std::string(value)});  // Trailers are dropped.
  }
  std::size_t on_body_impl(BeastText bytes, BeastError&) override {
    body_->append(bytes.data(), bytes.size());
    return bytes.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, BeastText bytes, BeastError& error) override {
    return on_body_impl(bytes, error);
  }
  void on_header_impl(BeastError&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, BeastError&) override {}
  void on_chunk_header_impl(std::uint64_t, BeastText, BeastError&) override {}
  void on_finish_impl(BeastError&) override {}

  Head head_;
  std::size_t head_size_ = 0;
  bool in_chunk_line_ = false;
  std::string* body_ = nullptr;
};

}  // namespace

std::unique_ptr<MessageReader> MessageReader::make(Expect expect) {
  if (expect == Expect::kRequest) return std::make_unique<BeastReader<true>>(expect);
  return std::make_unique<BeastReader<false>>(expect);
}

}  // namespace lanekeep::broker
