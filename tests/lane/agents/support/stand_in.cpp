#include "tests/lane/agents/support/stand_in.hpp"

namespace lanekeep::test {

StandIn::StandIn(Workspace& space, const std::string& name, const std::string& arguments)
    : space_(space), folder_(concat(space.root(), '/', name)) {
  for (const auto& script : {name + ".py", std::string("model.py")})
    write(script, must(read_file(source_path("tests/lane/agents/support/" + script))));
  write("seen", "");
  auto input = must(make_pipe());
  auto output = must(make_pipe());
  auto program =
      space.shell(concat("exec python3 -Es ", folder_, '/', name, ".py ", folder_, ' ', arguments));
  program.streams = {input.read.get(), output.write.get(), 2};
  process_ = must(spawn(program));
  lifeline_ = std::move(input.write);
  output.write.reset();
  const auto ports = split(trim(must(read_all(output.read.get()))), ' ');
  if (ports.empty()) throw std::runtime_error(name + ".py did not start");
  for (const auto& assignment : ports) {
    const auto sides = split(assignment, '=');
    space.environment[sides.at(0)] = sides.at(1);
  }
}

void StandIn::write(const std::string& file, std::string_view content) const {
  space_.write(concat(folder_, '/', file), content);
}

std::string StandIn::take_seen() const {
  auto seen = space_.read(folder_ + "/seen");
  write("seen", "");
  return seen;
}

bool add_tools(Workspace& space, const char* variable_name) {
  const auto folder = variable(variable_name);
  if (folder.empty() && in_ci())
    throw std::runtime_error(concat("CI must run this test, and ", variable_name, " is not set"));
  if (!folder.empty()) space.environment["PATH"].insert(0, folder + ':');
  return !folder.empty();
}

std::string files_holding(const Workspace& space, const std::string& text) {
  const auto found = space.sh(concat("grep -rlF -D skip ", text, " . \"$LANEKEEP_HOME\""));
  return found.out + found.err;
}

}  // namespace lanekeep::test
