#include "envscrub/exec/mcp.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "common/sys/file.hpp"
#include "common/sys/install.hpp"
#include "common/wire/json.hpp"
#include "envscrub/exec/call.hpp"

namespace lanekeep::exec {
namespace {

constexpr std::size_t kLongestLine = std::size_t{1} << 20;
constexpr std::size_t kLongestResult = std::size_t{256} << 10;  // For each stream; a model has to read it.

// Newest first. They do not differ in what this server uses.
constexpr std::array kProtocolVersions{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};

enum RpcError {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kNoSuchMethod = -32601,
  kInvalidParams = -32602
};

constexpr const char* kToolName = "lane_exec";
constexpr const char* kToolSummary =
    "Runs a command outside the lane with a key that the lane cannot see, once the operator approves, and "
    "returns its redacted output and exit status. There is no shell and no stdin, and the command cannot see "
    "the work tree. It must match a binding word by word; * is one word that does not start with '-'. "
    "Bindings:\n";
constexpr const char* kToolInput = R"({"type": "object", "required": ["command"], "properties": {"command": {
  "type": "array", "items": {"type": "string"}, "minItems": 1,
  "description": "The program and its arguments, one word an item."}}})";

// Null where `object` is no object, or has no such member.
Json member(const Json& object, const char* name) {
  const auto found = object.find(name);
  return found == object.end() ? Json() : *found;
}

Json tool_result(const std::string& text, bool failed) {
  return {{"content", Json::array({Json{{"type", "text"}, {"text", text}}})}, {"isError", failed}};
}

Json finish_call(const Call& call) {
  std::array<std::string, 2> streams;
  bool cut = false;
  const auto status = call.finish([&](Output output, std::string_view bytes) {
    auto& kept = streams.at(static_cast<std::size_t>(output));
    cut = cut || kept.size() + bytes.size() > kLongestResult;
    kept += bytes.substr(0, kLongestResult - kept.size());
  });
  auto& [text, errors] = streams;
  if (!errors.empty()) text += "\n[stderr]\n" + errors;
  if (cut) text += concat("\n[output past ", kLongestResult >> 10, " KiB was left out]");
  text += status ? concat("\n[exit status ", *status, ']') : concat("\n[", status.error().message, ']');
  return tool_result(text, status != 0);
}

Json describe_tools() {
  std::string bindings;
  if (const auto call = Call::list())
    (void)call->finish([&](Output, std::string_view text) { bindings += text; });
  const Json tool{{"name", kToolName},
                  {"description", kToolSummary + (bindings.empty() ? "(none)" : bindings)},
                  {"inputSchema", parse_json(kToolInput).value_or(Json())}};
  return {{"tools", Json::array({tool})}};
}

Json describe_server(const Json& asked_version) {
  const auto* known =
      std::ranges::find_if(kProtocolVersions, [&](auto name) { return asked_version == name; });
  return {{"protocolVersion", known == kProtocolVersions.end() ? kProtocolVersions[0] : *known},
          {"capabilities", {{"tools", Json::object()}}},
          {"serverInfo", {{"name", "lane-exec"}, {"version", version()}}}};
}

class McpServer {
 public:
  ~McpServer() {
    std::unique_lock lock(mutex_);
    call_ended_.wait(lock, [&] { return running_ == 0; });
  }

  void take_line(std::string_view line) {
    const auto message = parse_json(line);
    if (!message) return send_error(nullptr, kParseError, message.error().message);
    const auto id = member(*message, "id");
    const auto method = member(*message, "method");
    const auto params = member(*message, "params");
    if (!method.is_string()) return send_error(id, kInvalidRequest, "a request is an object with a method");
    if (method == "notifications/cancelled") return cancel(member(params, "requestId"));
    if (id.is_null()) return;  // A notification has no answer.
    if (method == "initialize") return send(id, "result", describe_server(member(params, "protocolVersion")));
    if (method == "ping") return send(id, "result", Json::object());
    if (method == "tools/list") return send(id, "result", describe_tools());
    if (method == "tools/call") return start_call(id, params);
    send_error(id, kNoSuchMethod, "there is no such method");
  }

 private:
  void send(const Json& id, const char* kind, const Json& content) {
    const auto line = to_json_text({{"jsonrpc", "2.0"}, {"id", id}, {kind, content}}) + '\n';
    const std::lock_guard lock(mutex_);
    print(line);
  }

  void send_error(const Json& id, RpcError code, const std::string& message) {
    send(id, "error", {{"code", code}, {"message", message}});
  }

  // In a thread, since the operator may take minutes, and the client goes on to ping or cancel.
  void start_call(const Json& id, const Json& params) {
    if (member(params, "name") != kToolName) return send_error(id, kInvalidParams, "the tool is lane_exec");
    const auto command =
        decoding("command", [&] { return member(member(params, "arguments"), "command").get<Strings>(); });
    if (!command || command->empty()) {
      return send(id, "result",
                  tool_result(R"("command" must be an array of words, as in ["gh", "pr"])", true));
    }
    auto made = Call::run(*command);
    if (!made) return send(id, "result", tool_result(made.error().message, true));
    const auto call = std::make_shared<Call>(std::move(*made));
    const std::lock_guard lock(mutex_);
    wanted_.emplace(to_json_text(id), call);
    ++running_;
    std::thread([this, id, call] { end_call(id, finish_call(*call)); }).detach();
  }

  void end_call(const Json& id, const Json& result) {
    if (take_wanted(id)) send(id, "result", result);
    const std::lock_guard lock(mutex_);
    --running_;
    call_ended_.notify_all();
  }

  void cancel(const Json& id) {
    if (const auto call = take_wanted(id)) call->cancel();
  }

  std::shared_ptr<Call> take_wanted(const Json& id) {
    const std::lock_guard lock(mutex_);
    const auto entry = wanted_.extract(to_json_text(id));
    return entry ? entry.mapped() : nullptr;
  }

  std::mutex mutex_;
  std::condition_variable call_ended_;
  std::multimap<std::string, std::shared_ptr<Call>> wanted_;  // By request id, until answered or cancelled.
  int running_ = 0;
};

}  // namespace

Result<> serve_mcp() {
  McpServer server;
  std::string unread;
  for (bool ended = false; !ended;) {
    std::array<char, 65536> buffer;
    const auto count = ::read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count < 0) return fail_errno("cannot read a request");
    ended = count == 0;
    unread.append(buffer.data(), count);
    // A read is shorter than the limit, so only the first line can be past it.
    if (std::min(unread.find('\n'), unread.size()) > kLongestLine)
      return fail("a request is one line of at most ", kLongestLine >> 20, " MiB");
    const auto whole = ended ? unread.size() : unread.rfind('\n') + 1;
    for (const auto& line : split(std::string_view(unread).substr(0, whole), '\n')) {
      if (const auto text = trim(without_bom(line)); !text.empty()) server.take_line(text);
    }
    unread.erase(0, whole);
  }
  return {};
}

}  // namespace lanekeep::exec
