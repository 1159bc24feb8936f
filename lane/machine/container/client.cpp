#include "lane/machine/container/client.hpp"

#include <poll.h>
#include <sys/socket.h>

#include "common/host/interruption.hpp"
#include "common/sys/debug.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::machine {
namespace {

using namespace std::chrono_literals;

// A client's last line says why it failed. Those before it are warnings, and the progress of a pull.
std::string last_words(std::string_view complaints) {
  const auto lines = split(trim(complaints), '\n');
  return lines.empty() ? "it gave no reason" : lines.back();
}

}  // namespace

Result<Client> Client::find(const Choice& choice, const std::string& worktree, Environment environment) {
  const auto name = choice.kind == Kind::kKubernetes ? "kubectl" : to_text(choice.kind);
  // The client starts helpers from PATH too, and an earlier lane may have written the work tree.
  auto folders = split(variable(environment, "PATH"), ':');
  std::erase_if(folders, [&](const std::string& folder) {
    return !folder.starts_with('/') ||
           (!worktree.empty() &&
            (is_within(folder, worktree) || is_within(real_path(folder).value_or(folder), worktree)));
  });
  const auto path = find_program(name, environment["PATH"] = join(folders, ":"));
  if (!path)
    return fail(name, " is not installed, or not on PATH; install it, or choose another machine with --on");
  Client client;
  client.first_words_ = {*path};
  if (!choice.context.empty())
    client.first_words_.push_back((choice.kind == Kind::kPodman ? "--connection=" : "--context=") +
                                  choice.context);
  if (!choice.name_space.empty()) client.first_words_.push_back("--namespace=" + choice.name_space);
  client.environment_ = std::move(environment);
  return client;
}

Client Client::with_scratch(const std::string& folder) const {
  auto client = *this;
  // A rootless Podman that has no runtime folder looks for its containers' state under TMPDIR.
  if (::geteuid() == 0 || !variable(environment_, "XDG_RUNTIME_DIR").empty())
    client.environment_["TMPDIR"] = folder;
  return client;
}

Program Client::program(const Strings& arguments) const {
  Program program{
      .argv = first_words_, .environment = environment_, .new_session = true, .dies_with_parent = true};
  program.argv.insert(program.argv.end(), arguments.begin(), arguments.end());
  debug::log("machine", join(program.argv, " "));
  return program;
}

Result<> Client::talk(const Strings& arguments, const Talk& talk) const {
  return exchange(program(arguments), talk, [](int status, const std::string& complaints) {
    return Error{complaints.empty() ? concat("it failed with status ", status) : complaints, -status};
  });
}

Result<std::string> Client::ask(const Strings& arguments, std::string_view input) const {
  std::string output;
  TRY(talk(arguments, [&](int fd) -> Result<> {
    if (!input.empty()) TRY(write_all(fd, input));
    ::shutdown(fd, SHUT_WR);
    while (TRY(read_more(fd, output, 200ms))) continue;
    return {};
  }));
  return output;
}

Result<std::string> Client::ask_briefly(const Strings& arguments) const {
  auto ran = TRY(capture(program(arguments), {.timeout = 30s}));
  if (ran.status != 0) return fail(last_words(ran.err));
  return std::move(ran.out);
}

Result<bool> read_more(int fd, std::string& text, std::chrono::milliseconds patience) {
  TRY(interruption::check());
  if (pollfd readable{fd, POLLIN}; ::poll(&readable, 1, static_cast<int>(patience.count())) <= 0) return true;
  std::array<char, 16384> buffer;
  const auto count = ::read(fd, buffer.data(), buffer.size());
  if (count <= 0) return count < 0 && errno == EINTR;
  text.append(buffer.data(), count);
  if (text.size() > kDefaultReadLimit) return fail("the engine's answer does not end");
  return true;
}

}  // namespace lanekeep::machine
