// Without the guard, a command could hand its key to the lane. So none is run, and `lane` refuses
// a task that asks for one.
#include "broker/server/keyed_command.hpp"

namespace lanekeep::broker {
namespace {

tl::unexpected<Error> no_guard() { return fail("a command with a key needs the guard, and so Linux"); }

}  // namespace

Result<KeyedCommand> KeyedCommand::start(const Setting& /*setting*/, const Secret& /*secret*/,
                                         const std::string& /*key*/, const Strings& /*command*/,
                                         std::array<int, 2> /*outputs*/) {
  return no_guard();
}

KeyedCommand::~KeyedCommand() = default;

Result<wire::Outcome> KeyedCommand::outcome() { return no_guard(); }

int run_helper(int /*channel*/) { return 1; }

}  // namespace lanekeep::broker
