#include "broker/server/renewal.hpp"

#include <mutex>

#include "broker/server/dial.hpp"
#include "broker/server/message_reader.hpp"
#include "common/sys/file.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::broker {
namespace {

constexpr std::int64_t kSecondsToSpare = 300;
// A lane can make the server refuse a request, and must not be able to make the broker renew without end.
constexpr std::int64_t kSecondsBetweenRenewals = 60;
constexpr std::size_t kLongestTokenAnswer = std::size_t{1} << 20;

std::mutex& renewal_turn() {
  static std::mutex turn;
  return turn;
}

struct TokenAnswer {
  int status = 0;
  std::string body;
};

Result<TokenAnswer> post_json(Context& context, const Secret& secret, const Url& url, const Json& json) {
  const auto deadline = after(std::chrono::seconds(30));
  const Party party{TRY(Egress::make({{url.to.text(), "renewing the sign-in for " + secret.name}})), &secret};
  auto link = dial(context, party, url.to, url.tls ? Traffic::kOther : Traffic::kPlainHttp);
  if (!link) return fail(link.error().message);
  link->unread.clear();
  if (url.tls) TRY(link->stream.start_tls(url.to.host, deadline));
  const auto body = to_json_text(json);
  Head request{
      .method = "POST",
      .target = link->proxy ? concat("http://", url.authority(), url.target) : url.target,
      .fields = {{"Host", url.authority()}, {"Content-Type", "application/json"}, {"Connection", "close"}}};
  if (link->proxy) authorise_at_proxy(request, *link->proxy);
  Framing{.length = body.size()}.describe_in(request);
  if (!link->stream.write_by(request.text() + body, deadline)) return fail("the connection broke");

  const auto response = MessageReader::make(MessageReader::Expect::kResponse);
  TokenAnswer answer;
  for (std::string unread; !response->is_done();) {
    const auto step = link->stream.read_by(unread, deadline);
    if (step.kind == Step::kEnd) TRY(response->feed_end());
    if ((step.kind != Step::kMoved && !response->is_done()) || answer.body.size() > kLongestTokenAnswer)
      return fail("no usable answer came");
    // It pauses at the head's end.
    for (int part = 0; part < 2 && !response->is_done(); ++part) TRY(response->feed(unread, answer.body));
  }
  answer.status = response->head().status;
  return answer;
}

Result<> renew_sign_in(Context& context, const Secret& secret, SignIn& sign_in) {
  const auto [status, body] = TRY(post_json(context, secret, TRY(parse_url(sign_in.token_url)),
                                            {{"client_id", sign_in.client_id},
                                             {"grant_type", "refresh_token"},
                                             {"refresh_token", sign_in.refresh_token}}));
  return sign_in.take_renewal(status, body);
}

}  // namespace

Result<SignIn> fresh_sign_in(Context& context, const Secret& secret, const std::string& refused) {
  const auto path = secret.from.substr(std::string_view("file:").size());
  const auto now = std::time(nullptr);
  const auto is_due = [&](const SignIn& one) {
    return one.expires_by(now) || ((one.expires_by(now + kSecondsToSpare) || one.access_token == refused) &&
                                   now - one.renewed >= kSecondsBetweenRenewals);
  };
  auto sign_in = TRY(SignIn::parse(TRY(read_file(path))));
  if (!is_due(sign_in)) return sign_in;

  const auto lock = TRY(SignIn::lock(path));
  const std::lock_guard turn(renewal_turn());
  sign_in = TRY(SignIn::parse(TRY(read_file(path))));
  if (!is_due(sign_in)) return sign_in;
  // A full disk must show before the refresh token is spent.
  TRY(sign_in.save(path));
  if (const auto renewed = renew_sign_in(context, secret, sign_in); !renewed) {
    if (!sign_in.expires_by(now) && sign_in.access_token != refused) return sign_in;
    return fail("the sign-in cannot be renewed: ", renewed.error().message);
  }
  sign_in.renewed = now;
  TRY(sign_in.save(path));
  return sign_in;
}

void stop_renewing() { renewal_turn().lock(); }

}  // namespace lanekeep::broker
