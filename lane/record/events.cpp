#include "lane/record/events.hpp"

#include <algorithm>

#include "common/wire/json.hpp"

namespace lanekeep::record {
namespace {

// In the order of Event.
constexpr auto kTypes = std::to_array<std::string_view>({"setup",
                                                         "start",
                                                         "git_refusal",
                                                         "git_moved",
                                                         "patch",
                                                         "verdict",
                                                         "connection",
                                                         "key_use",
                                                         "command_refused",
                                                         "approval_request",
                                                         "approval_expired",
                                                         "dropped",
                                                         "broker_stopped",
                                                         "approval",
                                                         "waiver",
                                                         "undo",
                                                         "redo",
                                                         "gate",
                                                         "commit",
                                                         "mended",
                                                         "intervention",
                                                         "exec",
                                                         "trace_incomplete",
                                                         "turn",
                                                         "usage",
                                                         "budget_spent",
                                                         "rewind"});
static_assert(kTypes.size() + 1 == std::variant_size_v<Event>);

// Each event lists its fields once, to one of these two.
class FieldWriter {
 public:
  explicit FieldWriter(Json& json) : json_(json) {}

  template <typename Value>
  void operator()(const char* name, const Value& value) {
    json_[name] = value;
  }
  template <typename Value>
  void if_any(const char* name, const Value& value) {
    if (!value.empty()) json_[name] = value;
  }
  template <typename Enum>
  void word(const char* name, Enum value, Enum /*last*/) {
    json_[name] = to_text(value);
  }
  void either(const char* name, bool value, const char* yes, const char* no) {
    json_[name] = value ? yes : no;
  }
  void operator()(const char* name, const wire::Contract& contract) { json_[name] = wire::encode(contract); }
  void operator()(const char* name, const std::vector<GateRow>& rows) { json_[name] = encode_rows(rows); }
  void operator()(const char* name, const std::optional<std::uint64_t>& number) {
    if (number) json_[name] = *number;
  }
  void call(const std::optional<wire::Refusal>& refusal) {
    json_.update(refusal ? encode_call(*refusal) : Json{{"malformed", true}});
  }

 private:
  Json& json_;
};

class FieldReader {
 public:
  explicit FieldReader(const Json& json) : json_(json) {}

  template <typename Value>
  void operator()(const char* name, Value& value) {
    if (json_.contains(name)) json_.at(name).get_to(value);
  }
  template <typename Value>
  void if_any(const char* name, Value& value) {
    (*this)(name, value);
  }
  template <typename Enum>
  void word(const char* name, Enum& value, Enum last) {
    for (int number = 0; number <= static_cast<int>(last); ++number) {
      value = static_cast<Enum>(number);
      if (json_.at(name).get_ref<const std::string&>() == to_text(value)) return;
    }
    throw std::invalid_argument("unknown value " + to_json_text(json_.at(name)));
  }
  void either(const char* name, bool& value, const char* /*yes*/, const char* no) {
    value = json_.value(name, "") != no;
  }
  // A policy's pattern may have masked part of it, and no reader depends on it.
  void operator()(const char* name, wire::Contract& contract) {
    contract = wire::decode_contract(json_.value(name, Json::object())).value_or(wire::Contract{});
  }
  void operator()(const char* name, std::vector<GateRow>& rows);
  void operator()(const char* name, std::optional<std::uint64_t>& number) {
    if (json_.contains(name)) number = json_.at(name).get<std::uint64_t>();
  }
  void call(std::optional<wire::Refusal>& refusal) {
    if (auto decoded = wire::decode_refusal(to_json_text(json_))) refusal = std::move(*decoded);
  }

 private:
  const Json& json_;
};

// An event is const for writing, and not for reading.
template <typename Given, typename Kind>
concept A = std::is_same_v<std::remove_const_t<Given>, Kind>;

void list_fields(A<Setup> auto& e, auto field) { field("command", e.command); }

void list_fields(A<Start> auto& e, auto field) {
  field("lane", e.lane);
  field("provider", e.machine);
  field("command", e.command);
  field("owned", e.owned);
  field.either("baseline", e.keeps_baseline, "kept", "new");
  field("contract", e.contract);
}

void list_fields(A<GitRefusal> auto& e, auto field) { field.call(e.call); }

void list_fields(A<GitMoved> auto& e, auto field) { field("reason", e.reason); }

void list_fields(A<BrokerStopped> auto& e, auto field) { field("reason", e.reason); }

void list_fields(A<Patch> auto& e, auto field) { field("digest", e.digest); }

void list_fields(A<Verdict> auto& e, auto field) {
  field("code", e.code);
  field("summary", e.summary);
  field("changes", e.changes);
  field("exit", e.exit);
}

void list_fields(A<Connection> auto& e, auto field) {
  field.if_any("to", e.to);
  field("allowed", e.allowed);
  field.if_any("purpose", e.purpose);
  field.if_any("reason", e.reason);
  field.if_any("needs", e.needs);
  field.if_any("secret", e.secret);
  field.if_any("flag", e.flag);
}

void list_fields(A<KeyUse> auto& e, auto field) {
  field("secret", e.secret);
  field.if_any("to", e.to);
  field.if_any("command", e.command);
}

void list_fields(A<CommandRefused> auto& e, auto field) {
  field("command", e.command);
  field.if_any("reason", e.reason);
}

void list_fields(A<ApprovalRequest> auto& e, auto field) {
  field("id", e.id);
  field("secret", e.secret);
  field("binding", e.binding);
  field("command", e.command);
}

void list_fields(A<ApprovalExpired> auto& e, auto field) { field("id", e.id); }

void list_fields(A<Dropped> auto& e, auto field) { field("count", e.count); }

void list_fields(A<Answer> auto& e, auto field) {
  auto& a = e.approval;
  field.word("class", a.kind, registry::ApprovalClass::kCorrection);
  field("subject", a.subject);
  field("digest", a.digest);
  field("content", a.content);
  field.word("decision", a.decision, registry::Decision::kLapsed);
  field("who", a.who);
  field("when", a.time);
  field("consequential", a.consequential);
  field("rollback", a.rollback);
}

void list_fields(A<Waiver> auto& e, auto field) {
  field("count", e.count);
  field("subcommands", e.subcommands);
}

void list_fields(A<Undo> auto& e, auto field) {
  field("unowned", e.unowned);
  field("paths", e.paths);
  field("step", e.step);
}

void list_fields(A<Redo> auto& e, auto field) {
  field("paths", e.paths);
  field("step", e.step);
}

void list_fields(A<GateRow> auto& e, auto field) {
  field("id", e.id);
  field("title", e.title);
  field("status", e.status);
  field("detail", e.detail);
  field("ran", e.ran);
}

void list_fields(A<Gate> auto& e, auto field) {
  field("gate", e.gate);
  field("passed", e.passed);
  field.if_any("commit", e.commit);
  field.if_any("lanes", e.lanes);
  field("checks", e.checks);
}

void list_fields(A<Commit> auto& e, auto field) {
  field("commit", e.commit);
  field("ref", e.ref);
  field("parent", e.parent);
  field("digest", e.digest);
  field("message_digest", e.message_digest);
}

void list_fields(A<Mended> auto& e, auto field) {
  field("file", e.file);
  field("digest", e.digest);
}

void list_fields(A<Intervention> auto& e, auto field) {
  field("action", e.action);
  field.if_any("to", e.to);
  field.if_any("purpose", e.purpose);
  field.if_any("command", e.command);
}

void list_fields(A<Exec> auto& e, auto field) {
  field("argv", e.argv);
  field("program", e.program);
  field("cwd", e.cwd);
  field("pid", e.pid);
  field("parent", e.parent);
  field("whole", e.is_whole);
}

void list_fields(A<TraceIncomplete> auto& e, auto field) { field("count", e.count); }

void list_fields(A<Turn> auto& e, auto field) {
  field("n", e.n);
  field("request", e.request);
}

void list_fields(A<Usage> auto& e, auto field) {
  field("turn", e.turn);
  field("request", e.request);
  field("input_tokens", e.input);
  field("output_tokens", e.output);
  field("cache_read_tokens", e.cache_read);
  field("cache_write_tokens", e.cache_write);
  field.either("source", e.is_estimate, "estimate", "reply");
}

void list_fields(A<BudgetSpent> auto& e, auto field) {
  field("budget", e.budget);
  field("spent", e.spent);
}

void list_fields(A<Rewind> auto& e, auto field) {
  field("to", e.to);
  field("paths", e.paths);
}

void list_fields(A<Unknown> auto& /*e*/, auto /*field*/) {}

void FieldReader::operator()(const char* name, std::vector<GateRow>& rows) {
  for (const auto& row : json_.value(name, Json::array())) list_fields(rows.emplace_back(), FieldReader(row));
}

template <std::size_t... kIndexes>
Event blank_event(std::size_t index, std::index_sequence<kIndexes...> /*all*/) {
  static const std::array<Event, sizeof...(kIndexes)> blanks{Event(std::in_place_index<kIndexes>)...};
  return blanks.at(index);
}

}  // namespace

Json encode(const Event& event) {
  Json json{{"type", event.index() < kTypes.size() ? kTypes[event.index()] : "unknown"}};
  std::visit([&](const auto& kind) { list_fields(kind, FieldWriter(json)); }, event);
  return json;
}

std::string_view witness_of(const Event& event) {
  if (std::holds_alternative<GitRefusal>(event)) return "lane";
  return std::holds_alternative<Exec>(event) || std::holds_alternative<GitMoved>(event) ? "supervisor"
                                                                                        : "host";
}

Result<Event> decode(const Json& json) {
  return decoding("event", [&] {
    const auto* type = std::ranges::find(kTypes, json.at("type").get_ref<const std::string&>());
    auto event = blank_event(type - kTypes.begin(), std::make_index_sequence<std::variant_size_v<Event>>());
    std::visit([&](auto& kind) { list_fields(kind, FieldReader(json)); }, event);
    return event;
  });
}

Json encode_rows(const std::vector<GateRow>& rows) {
  auto list = Json::array();
  for (const auto& row : rows) list_fields(row, FieldWriter(list.emplace_back(Json::object())));
  return list;
}

Json encode_call(const wire::Refusal& call) {
  return parse_json(wire::encode(call)).value_or(Json::object());
}

}  // namespace lanekeep::record
