#include "lane/run/live.hpp"

#include "broker/narrowing.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/run/attempts.hpp"

namespace lanekeep::run {
namespace {

constexpr std::size_t kMostAnnouncements = 20;  // A lane must not be able to flood the operator's desktop.

}  // namespace

Result<> Live::check_publishable(const Publication& publication) const {
  if (std::ranges::count(broker_.ports(), publication.port) != 0)
    return fail("port ", publication.port,
                " is the broker's, and would lend the lane's keys to every program and page on this machine");
  if (!has_own_network_)
    return fail("this lane has no network of its own, so nothing in it can listen; see `lane doctor`");
  return {};
}

Result<> Live::publish_at_start(const Strings& publications) {
  for (const auto& text : publications) TRY(ports_.add(TRY(Publication::parse(text))));
  return {};
}

Result<> Live::admit(const wire::Contract& contract) {
  has_own_network_ = std::ranges::any_of(contract, [](const wire::Protection& row) {
    return row.name == "network" && row.status == wire::Status::kEnforced;
  });
  for (const auto& publication : ports_.all()) TRY(check_publishable(publication));
  return {};
}

void Live::begin(Running& lane, const Listener& listener) {
  lane_ = &lane;
  listener_ = listener;
  if (const auto listening = socket_.listen(); !listening)
    reach_operator("no other command can reach this lane while it runs: " + listening.error().message);
  for (const auto& publication : ports_.all()) {
    if (!put_on_record({"publish", publication.text()})) ports_.remove(publication);
  }
  if (auto* terminal = lane.streams().detachable()) {
    starts_detached_ = !terminal->is_attached();
    terminal->on_detach = [this] {
      (void)put_on_record({"detach"});
      (void)listener_(Detached{name_});
    };
  }
}

void Live::running() {
  if (starts_detached_) (void)listener_(Detached{name_});
}

void Live::end() {
  lane_ = nullptr;
  ports_ = {};
  socket_.close();
}

Result<> Live::put_on_record(record::Intervention intervention) const {
  return listener_(record::Event(std::move(intervention)));
}

// A line of text would tear the screen of a program that has the terminal.
void Live::reach_operator(const std::string& text) {
  auto& streams = lane_->streams();
  if (auto* terminal = streams.detachable()) return terminal->announce(text);
  if (!streams.terminal().is_raw()) (void)listener_(Notice{text, Tone::kWarning});
}

void Live::follow(const record::Event& event) {
  if (lane_ == nullptr) return;
  const auto* asked = std::get_if<record::ApprovalRequest>(&event);
  if (auto* terminal = lane_->streams().detachable(); asked != nullptr && terminal != nullptr)
    terminal->announce(concat(name_, " asks to use the key ", asked->secret, "; see: lane show ", name_));
  const auto* connection = std::get_if<record::Connection>(&event);
  if (connection == nullptr || connection->allowed || connection->needs.empty()) return;
  const auto known = std::ranges::find(denied_, connection->needs, &Denied::to);
  if (known != denied_.end()) {
    ++known->count;
  } else if (denied_.size() < Attempts::kMostListed) {
    denied_.push_back({connection->needs, 1});
    if (announced_++ < kMostAnnouncements)
      reach_operator(concat(connection->needs, " was denied; to allow it now: lane allow ", name_));
  }
}

void Live::watch(std::vector<pollfd>& watched) const {
  if (lane_ == nullptr) return;
  socket_.watch(watched);
  ports_.watch(watched);
}

void Live::serve(std::span<const pollfd> polled) {
  auto calls = socket_.take_calls(polled);
  ports_.serve(polled, *lane_);
  for (auto& call : calls) {
    if (const auto answered = answer(call); !answered) call.refuse(answered.error().message);
  }
}

Result<> Live::answer(Call& call) {
  const auto& verb = call.words.front();
  if (verb == control::kAttach) return attach(call);
  if (verb == control::kPublish) return publish(call);
  if (verb == control::kAllow || verb == control::kDeny) return amend(call);
  if (verb == control::kShell) {
    TRY(put_on_record({.action = verb, .command = {call.words.begin() + 1, call.words.end()}}));
    call.accept();
    return lane_->open(std::move(call.connection), wire::kShellService);
  }
  if (verb == control::kWarn) {
    reach_operator(call.words.back());
    call.accept();
    return {};
  }
  if (verb != control::kStatus)
    return fail("the lane was started by another release, which lacks this command");
  call.accept({status()});
  return lane_->open(std::move(call.connection), wire::kPortsService);
}

Result<> Live::attach(Call& call) {
  auto* terminal = lane_->streams().detachable();
  if (terminal == nullptr) {
    return fail(
        "it was started with neither a terminal nor --detach, so its streams are taken; to look inside: lane "
        "shell ",
        name_);
  }
  if (call.descriptors.size() != 2) return fail("no terminal came with the request");
  terminal->detach();
  TRY(put_on_record({control::kAttach}));
  call.accept();
  terminal->attach(
      {std::move(call.connection), std::move(call.descriptors[0]), std::move(call.descriptors[1])});
  return {};
}

Result<> Live::publish(const Call& call) {
  const auto wanted = TRY(Publication::parse(call.words.back()));
  TRY(check_publishable(wanted));
  const auto publication = TRY(ports_.add(wanted));
  if (auto recorded = put_on_record({control::kPublish, publication.text()}); !recorded) {
    ports_.remove(publication);
    return recorded;
  }
  call.accept({publication.text()});
  return {};
}

Result<> Live::amend(const Call& call) {
  auto words = call.words;
  words.resize(3);
  const broker::Amendment amendment{words[0] == control::kAllow, words[1], words[2]};
  TRY(broker::validate(amendment));
  // What closes a way does not wait for a disk that is full.
  const auto recorded = put_on_record({words[0], amendment.to, amendment.purpose});
  if (recorded || !amendment.allows) TRY(broker_.amend(amendment));
  TRY(Result<>(recorded));
  std::erase_if(denied_, [&](const Denied& denied) {
    const auto to = broker::parse_destination(denied.to);
    return to && std::ranges::count(broker_.ports_at(to->host), to->port) != 0;
  });
  const auto to = broker::parse_destination(trim(amendment.to));
  call.accept({to ? join(broker::requests_for(broker_.rules(), *to), ", ") : ""});
  return {};
}

std::string Live::status() const {
  auto published = Json::array();
  for (const auto& [host_port, port] : ports_.all())
    published.push_back({{"port", port}, {"host_port", host_port}});
  auto denied = Json::array();
  for (const auto& [to, count] : denied_) denied.push_back({{"to", to}, {"count", count}});
  const auto* terminal = lane_->streams().detachable();
  return to_json_text({{"detached", terminal != nullptr && !terminal->is_attached()},
                       {"published", published},
                       {"denied", denied}});
}

}  // namespace lanekeep::run
