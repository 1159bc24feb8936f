// The events of an audit log, as types. Their names and fields in JSON are a stored format, and are spelled
// only in events.cpp. docs/reference/record.md says when each happens.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <variant>

#include "common/wire/contract.hpp"
#include "common/wire/refusal.hpp"
#include "lane/registry/approvals.hpp"

namespace lanekeep::record {

// Of a run.

struct Setup {
  std::string command;
};

struct Start {
  std::string lane;
  std::string machine;
  Strings command;
  Strings owned;
  bool keeps_baseline = true;
  wire::Contract contract;
};

// Only the lane says so, and so its absence proves nothing.
struct GitRefusal {
  std::optional<wire::Refusal> call;  // Empty where the report was malformed.
};

struct GitMoved {
  std::string reason;
};

// A program that the lane started.
struct Exec {
  Strings argv;
  std::string program;
  std::string cwd;
  std::uint64_t pid = 0;
  std::uint64_t parent = 0;  // Its nearest ancestor that is on record, or 0.
  bool is_whole = true;
};

struct TraceIncomplete {
  std::uint64_t count = 0;  // Of the programs that were left out.
};

struct Patch {
  std::string digest;
};

struct Verdict {
  int code = -1;
  std::string summary;
  std::uint64_t changes = 0;
  int exit = -1;
};

// From the broker. None holds a key.

struct Connection {
  std::string to;  // "host:port"; empty where the request named none.
  bool allowed = false;
  std::string purpose;
  std::string reason;
  std::string needs;   // What an exception would have to name, if one would lift the denial.
  std::string secret;  // Where it is not the lane's own traffic.
  std::string flag;    // Where the request was refused for a web tool: what allows those.
};

struct KeyUse {
  std::string secret;
  std::string to;   // For a brokered key,
  Strings command;  // or for one on demand.
};

// The broker numbers its requests, and the run its turns.
struct Turn {
  std::uint64_t request = 0;  // 0 where no request began it.
  std::uint64_t n = 0;
};

struct Usage {
  std::uint64_t request = 0;  // 0 for a side call.
  std::uint64_t turn = 0;
  std::uint64_t input = 0;
  std::uint64_t output = 0;
  std::uint64_t cache_read = 0;
  std::uint64_t cache_write = 0;
  bool is_estimate = false;
};

struct BudgetSpent {
  std::uint64_t budget = 0;
  std::uint64_t spent = 0;
};

struct CommandRefused {
  Strings command;
  std::string reason;
};

struct ApprovalRequest {
  std::uint64_t id = 0;
  std::string secret;
  std::string binding;
  Strings command;
};

struct ApprovalExpired {
  std::uint64_t id = 0;
};

// Events of a flood, which are only counted.
struct Dropped {
  std::uint64_t count = 0;
};

struct BrokerStopped {
  std::string reason;
};

// The operator's doing.

struct Answer {
  registry::Approval approval;
};

struct Waiver {
  std::uint64_t count = 0;
  Strings subcommands;
};

// In these two, `step` tells a repeated command from a new one.
struct Undo {
  bool unowned = false;
  std::uint64_t paths = 0;
  std::optional<std::uint64_t> step;
};

struct Redo {
  std::uint64_t paths = 0;
  std::optional<std::uint64_t> step;
};

struct Rewind {
  std::uint64_t to = 0;
  std::uint64_t paths = 0;
};

struct GateRow {
  std::string id;
  std::string title;
  std::string status;
  std::string detail;
  bool ran = true;
};

struct Gate {
  std::string gate;  // "commit" or "integration".
  bool passed = false;
  std::string commit;  // These two are the integration gate's.
  Strings lanes;
  std::vector<GateRow> checks;
};

struct Commit {
  std::string commit;
  std::string ref;
  std::string parent;
  std::string digest;  // Of the patch.
  std::string message_digest;
};

struct Mended {
  std::string file;
  std::string digest;
};

// What the operator did to the lane while it ran.
struct Intervention {
  std::string action;  // "allow", "deny", "publish", "shell", "attach" or "detach".
  std::string to;      // A destination; for "publish", HOST_PORT:PORT.
  std::string purpose;
  Strings command;
};

// One that a later release wrote.
struct Unknown {};

using Event = std::variant<Setup, Start, GitRefusal, GitMoved, Patch, Verdict, Connection, KeyUse,
                           CommandRefused, ApprovalRequest, ApprovalExpired, Dropped, BrokerStopped, Answer,
                           Waiver, Undo, Redo, Gate, Commit, Mended, Intervention, Exec, TraceIncomplete,
                           Turn, Usage, BudgetSpent, Rewind, Unknown>;

// An object whose first field is "type".
nlohmann::ordered_json encode(const Event& event);
// "host", "supervisor", or "lane" where there is only its own word.
std::string_view witness_of(const Event& event);
// A field that is absent keeps its default.
Result<Event> decode(const nlohmann::ordered_json& json);

nlohmann::ordered_json encode_rows(const std::vector<GateRow>& rows);
nlohmann::ordered_json encode_call(const wire::Refusal& call);

// For std::visit, with one lambda for each kind of event.
template <typename... Cases>
struct Each : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Each(Cases...) -> Each<Cases...>;

}  // namespace lanekeep::record
