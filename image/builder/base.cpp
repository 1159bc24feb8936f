#include "image/builder/base.hpp"

#include <poll.h>

#include <csignal>

#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/spawn.hpp"
#include "image/builder/package_lock.hpp"

namespace lanekeep::image {
namespace {

// How apt and mmdebstrap, Podman, and Docker start an error. The first is the cause, and the rest follow.
constexpr std::array<std::string_view, 3> kErrorMarks{"E: ", "Error: ", "docker: "};

std::string cause_in(const std::string& log) {
  const auto lines = split(log, '\n');
  for (const auto& line : lines) {
    for (const auto mark : kErrorMarks) {
      if (line.starts_with(mark)) return std::string(trim(line.substr(mark.size())));
    }
  }
  return lines.empty() ? "it printed nothing" : lines.back();
}

std::string advice_on(const std::string& cause) {
  if (contains(cause, "run: ")) return "";
  if (contains(cause, "locate package") || contains(cause, "installation candidate")) {
    return "; name a package of Debian 12";
  }
  if (contains(cause, "fetch") || contains(cause, "Release file")) {
    return "; check the network, or set LANEKEEP_DEBIAN_MIRROR";
  }
  return "; set LANEKEEP_VERBOSE=1 to see the whole log";
}

// Reports progress until the recipe closes its output, and returns all of that.
Result<std::string> follow_recipe(int output) {
  const bool verbose = !variable("LANEKEEP_VERBOSE").empty();
  std::string log;
  for (std::size_t shown = 0;;) {
    TRY(interruption::check());
    pollfd readable{.fd = output, .events = POLLIN};
    if (::poll(&readable, 1, 200) <= 0) continue;
    std::array<char, 4096> buffer;
    const auto count = ::read(output, buffer.data(), buffer.size());
    if (count == 0) return log;
    if (count > 0) log.append(buffer.data(), count);
    for (std::size_t end = 0; (end = log.find('\n', shown)) != std::string::npos; shown = end + 1) {
      const auto line = std::string_view(log).substr(shown, end - shown);
      if (line.starts_with("step: ")) {
        console::say(line.substr(6));
      } else if (verbose) {
        console::say(line);
      }
    }
  }
}

}  // namespace

Result<std::string> engine_for_base() {
  const auto has = [](const char* program) { return find_program(program, variable("PATH")).has_value(); };
  if (has("mmdebstrap") && has("fakeroot")) return "";
  if (has("apt-get")) {
    return fail("building an image needs ", has("fakeroot") ? "mmdebstrap" : "mmdebstrap and fakeroot",
                "; run: sudo apt-get install mmdebstrap fakeroot uidmap");
  }
  for (const auto* engine : {"docker", "podman"}) {
    if (has(engine)) return engine;
  }
  return fail("away from Debian and Ubuntu, an image is built in a container; install Docker or Podman, ",
              "or copy in an image that was built elsewhere");
}

Result<> build_base(const Install& install, const Architecture& architecture, const Strings& packages,
                    const std::string& pins, const std::string& folder) {
  const auto engine = TRY(engine_for_base());
  TRY(make_folders(folder));
  TRY(write_file(folder + "/pins", pins));
  auto argv = engine.empty() ? Strings{"bash", install.share("image/build-base.sh")}
                             : Strings{"bash", install.share("image/build-in-container.sh"), engine};
  argv.insert(argv.end(), {folder, std::string(architecture.debian)});
  argv.insert(argv.end(), packages.begin(), packages.end());
  auto output = TRY(make_pipe());
  auto recipe = TRY(spawn({.argv = argv,
                           .folder = "/",
                           .streams = {-1, output.write.get(), output.write.get()},
                           .new_session = true}));
  output.write.reset();
  const auto log = follow_recipe(output.read.get());
  if (!log) {
    // Only mmdebstrap can remove files that belong to the user's other ids, so it gets time to.
    ::kill(-recipe.pid(), SIGTERM);
    (void)read_all(output.read.get());
    (void)recipe.wait();
    return tl::unexpected(log.error());
  }
  if (TRY(recipe.wait()) != 0) {
    const auto cause = cause_in(*log);
    return fail("cannot build the image's Debian base: ", cause, advice_on(cause));
  }
  TRY(write_file(folder + "/packages.lock", format_lock(TRY(read_lock(folder + "/packages"))), 0644));
  TRY(remove_tree(folder + "/packages"));
  return write_file(folder + "/digest", digest_of_files(TRY(digests_in(folder))));
}

bool is_sound_base(const std::string& folder) {
  const auto recorded = read_file(folder + "/digest");
  const auto found = digests_in(folder);
  return recorded && found && *recorded == digest_of_files(*found);
}

}  // namespace lanekeep::image
