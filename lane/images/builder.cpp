#include "lane/images/builder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/pieces.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/units.hpp"
#include "common/tar/writer.hpp"
#include "lane/images/report.hpp"
#include "lane/machine/lima/guest_plan.hpp"
#include "lane/machine/lima/lima.hpp"
#include "lane/run/run.hpp"
#include "vmctl/fleet.hpp"
#include "vmctl/qemu/process.hpp"

namespace lanekeep::images {
namespace {

constexpr const char* kBuildFolder = "/work/build";
constexpr std::size_t kLongestReport = std::size_t{2} << 20;
constexpr std::size_t kLongestBuildLine = 2000;

// Shows a build's output, a line at a time, as text.
class BuildLog {
 public:
  ~BuildLog() { end_line(); }

  void add(std::string_view bytes) {
    for (const char byte : bytes) {
      if (byte != '\n' && byte != '\r') line_ += byte;
      if (byte == '\n' || byte == '\r' || line_.size() >= kLongestBuildLine) end_line();
    }
  }

 private:
  void end_line() {
    if (!trim(line_).empty()) console::detail(line_, Tone::kQuiet);
    line_.clear();
  }

  std::string line_;
};

Result<> copy_stream(int from, int to, std::uint64_t most) {
  std::uint64_t copied = 0;
  return for_each_piece(from, "", [&](std::string_view piece) -> Result<> {
    TRY(interruption::check());
    if ((copied += piece.size()) > most) return fail("the build gave more than ", format_size(most));
    return write_all(to, piece);
  });
}

// A denial is told at once, since a package manager may try again for many minutes.
void take_note(const record::Event& event, run::Attempts& attempts) {
  const auto before = attempts.denied.size();
  attempts.add(event);
  if (attempts.denied.size() == before) return;
  const auto& denied = std::get<record::Connection>(event);
  console::say(concat("the build was denied ", denied.to, ": ", denied.reason), Tone::kWarning);
}

class VmBuild {
 public:
  VmBuild(const Recipe& recipe, const Install& install, vm::Fleet fleet)
      : recipe_(recipe), install_(install), fleet_(std::move(fleet)) {}

  ~VmBuild() {
    if (vm_.name.empty()) return;
    if (const auto closed = fleet_.close(vm_.name); !closed)
      console::say(closed.error().message, Tone::kWarning);
  }

  Result<image::OciRoot> make(const std::string& file) {
    for (std::size_t i = 0; i < recipe_.pulls.size(); ++i) {
      console::say("pulling " + recipe_.pulls[i].location);
      TRY(pull(recipe_.pulls[i], recipe_.asked.architecture, pulled_archive(i),
               concat("lanekeep/pulled:", i)));
    }
    TRY(boot());
    TRY(send_inputs());

    // Only a dev container has steps that depend on what the image says of itself.
    auto steps = steps_to_image();
    if (!recipe_.devcontainer) steps.push_back({"pack"});
    console::say(recipe_.dockerfile.empty() ? "loading the image" : "building the Dockerfile");
    TRY(run_steps(steps));
    const auto described = TRY(read_description(TRY(fetch("image.json"))));
    if (const auto wanted = concat("linux/", recipe_.asked.architecture.debian);
        described.platform != wanted) {
      return fail("the image is for ", described.platform.substr(0, 40), ", and the VM is for ", wanted,
                  "; name another image, or give --arch");
    }

    image::OciRoot root{.digest = described.id, .bases = read_bases(TRY(fetch("bases")))};
    DevContainer settings{.environment = described.built.environment};
    if (recipe_.devcontainer) {
      settings = TRY(recipe_.devcontainer->parse(described.built));
      root.ignored = settings.ignored;
      TRY(set_up(settings, described, recipe_.devcontainer->repository));
    }
    root.interior = interior_of(settings.environment, TRY(fetch("facts")), settings.workspace);
    for (const auto& pulled : recipe_.pulls) {
      if (recipe_.asked.from.empty()) {
        root.bases[pulled.name] = pulled.digest;
      } else {
        root.digest = pulled.digest;
      }
    }

    console::say("fetching the image's files from the VM");
    const auto out = TRY(open_file(file, O_WRONLY | O_CREAT | O_EXCL));
    TRY(vm::exchange(vm_, vm::GuestUser::kAgent, {"cat", concat(kBuildFolder, "/out/root.ext4")},
                     [&](int fd) { return copy_stream(fd, out.get(), vm_.size.disk); }));
    return root;
  }

 private:
  [[nodiscard]] std::string pulled_archive(std::size_t number) const {
    return concat(recipe_.scratch, '/', number, ".tar");
  }

  Result<> boot() {
    const auto& settings = fleet_.settings();
    const auto blueprint = TRY(fleet_.blueprint(kBuilderImage, settings.size, {.containers = true}));
    // The time limit holds for each of two commands, and there are the copies too.
    vm_ = TRY(fleet_.acquire(blueprint,
                             {.lifetime = settings.time * 3, .owner = TRY(vm::token_of(::getpid()))}))
              .entry;
    vm::remark_on(vm_, blueprint.image, console::tell);
    return {};
  }

  Result<> receive(const std::string& folder, const std::function<Result<>(int)>& write) const {
    return vm::exchange(vm_, vm::GuestUser::kAgent, {image::kRootHelper, "receive", kBuildFolder + folder},
                        write);
  }

  Result<> send_context(const Context& context, const std::string& folder) const {
    const auto archive = TRY(open_file(context.archive, O_RDONLY));
    return receive(folder, [&](int fd) { return copy_stream(archive.get(), fd, UINT64_MAX); });
  }

  Result<> send_inputs() const {
    TRY(receive("", [&](int fd) -> Result<> {
      tar::Writer writer(fd);
      TRY(writer.add({.name = "lane-build.sh"}, TRY(read_file(install_.share("image/lane-build.sh")))));
      TRY(writer.add({.name = "Dockerfile"}, recipe_.dockerfile));
      for (std::size_t i = 0; i < recipe_.pulls.size(); ++i) {
        const auto archive = TRY(open_file(pulled_archive(i), O_RDONLY));
        struct stat status {};
        if (::fstat(archive.get(), &status) != 0) return fail_errno("cannot read ", pulled_archive(i));
        TRY(writer.add_from(
            {.name = concat("pulled/", i, ".tar"), .size = static_cast<std::uint64_t>(status.st_size)},
            archive.get()));
        TRY(remove_tree(pulled_archive(i)));
      }
      return writer.finish();
    }));
    return recipe_.context ? send_context(*recipe_.context, "/context") : Result<>();
  }

  [[nodiscard]] std::vector<Strings> steps_to_image() const {
    std::vector<Strings> steps;
    steps.reserve(recipe_.pulls.size() + 3);
    for (std::size_t i = 0; i < recipe_.pulls.size(); ++i)
      steps.push_back({"load", concat(i), recipe_.pulls[i].name});
    auto& making =
        steps.emplace_back(recipe_.dockerfile.empty() ? Strings{"take", recipe_.image} : Strings{"build"});
    making.insert(making.end(), recipe_.build_flags.begin(), recipe_.build_flags.end());
    steps.push_back({"describe"});
    return steps;
  }

  Result<> set_up(const DevContainer& settings, const Described& described, const std::string& repository) {
    const auto& user = settings.user.empty() ? described.user : settings.user;
    std::vector<Strings> steps;
    if (recipe_.asked.set_up && !settings.set_up.empty()) {
      console::say("running the set-up commands");
      // The image's own label may have asked for commands where the file has none.
      const auto workspace = recipe_.workspace
                                 ? *recipe_.workspace
                                 : TRY(archive_context(repository, recipe_.scratch + "/workspace.tar"));
      TRY(send_context(workspace, "/tree"));
      auto& opening = steps.emplace_back(Strings{"open_workspace", user, settings.workspace});
      for (const auto& assignment : to_assignments(settings.environment))
        opening.push_back("--env=" + assignment);
      for (const auto& command : settings.set_up) {
        auto& step = steps.emplace_back(Strings{"set_up", command.name});
        step.insert(step.end(), command.argv.begin(), command.argv.end());
      }
      steps.push_back({"close_workspace"});
    }
    steps.push_back({"pack", user, settings.workspace});
    return run_steps(steps);
  }

  // Each step is a function of image/lane-build.sh, with its arguments.
  Result<> run_steps(const std::vector<Strings>& steps) const {
    std::string script = ". ./lane-build.sh\n";
    for (const auto& step : steps) script += shell_join(step) + '\n';
    TRY(receive("", [&](int fd) {
      tar::Writer writer(fd);
      return writer.add({.name = "steps"}, script).and_then([&] { return writer.finish(); });
    }));

    const auto& here = recipe_.scratch;
    const auto nowhere = TRY(open_file("/dev/null", O_RDWR));
    run::Task task{.repository = {here, here + "/.git", here + "/.git"},
                   .origin = here,
                   .folder = here,
                   .command = {"bash", "steps"},
                   .policy = {.own = {"**"}, .broker = recipe_.asked.network, .containers = true},
                   .streams = {.fds = {-1, nowhere.get(), nowhere.get()}, .allow_terminal = false}};
    auto command = TRY(run::Run::prepare(task));
    auto& plan = command.plan();
    plan = vm::plan_for_guest(std::move(plan), kBuildFolder, fleet_.settings().time);
    plan.lane = vm_.name;
    plan.containers = true;
    plan.private_git = true;  // No git folder of the operator's is there to protect.
    plan.home_files.clear();  // The operator's git settings.

    run::Attempts attempts;
    const auto machine = TRY(machine::running_vm(vm_.name, vm::GuestUser::kAgent, console::tell));
    const auto outcome = [&] {
      BuildLog log;
      return command
          .await(*machine,
                 [&](const run::Event& event) -> Result<> {
                   if (const auto* output = std::get_if<run::Output>(&event)) log.add(output->bytes);
                   if (const auto* seen = std::get_if<record::Event>(&event)) take_note(*seen, attempts);
                   return {};
                 })
          .outcome;
    }();
    TRY(interruption::check());
    if (TRY(outcome).status != 0) return failure(*outcome, attempts);
    return machine->destroy();
  }

  [[nodiscard]] tl::unexpected<Error> failure(const wire::Outcome& outcome,
                                              const run::Attempts& attempts) const {
    if (!outcome.reason.empty())
      return fail("the build ended: ", outcome.reason,
                  "; allow it more with LANEKEEP_VM_TIMEOUT or LANEKEEP_VM_MEMORY");
    const std::string step(trim(fetch("step").value_or("").substr(0, 200)));
    const auto denials = advice_on_denials(attempts.denied);
    if (step != "image" && !step.empty()) {
      return fail("the dev container's ", step, " exited ", outcome.status, denials,
                  "; to build without the set-up commands, add --no-setup");
    }
    return fail("the build failed, as its output above says", denials,
                denials.empty() || step.empty()
                    ? ""
                    : "; to pull a base image with your own log-in, add --pull NAME");
  }

  [[nodiscard]] Result<std::string> fetch(const char* name) const {
    std::string text;
    TRY(vm::exchange(vm_, vm::GuestUser::kAgent, {"cat", concat(kBuildFolder, "/out/", name)},
                     [&](int fd) -> Result<> {
                       text = TRY(read_all(fd, kLongestReport));
                       return {};
                     }));
    return text;
  }

  const Recipe& recipe_;
  const Install& install_;
  vm::Fleet fleet_;
  vm::Entry vm_;
};

void name_ignored(const Strings& ignored, const Strings& named_already) {
  for (const auto& line : ignored) {
    if (std::ranges::count(named_already, line) == 0) console::say("ignored " + line, Tone::kWarning);
  }
}

}  // namespace

Result<image::Built> build(const Asked& asked, bool afresh, image::BuildRequest request,
                           const Install& install, const std::string& cache) {
  if (request.name == kBuilderImage)
    return fail("the image '", kBuilderImage, "' runs builds; choose another --name");
  auto fleet = TRY(vm::Fleet::open(console::tell));
  // Not in /tmp, which is often too small for an image.
  const auto scratch = TRY(TempFolder::make(fleet.settings().parent_folder + "/lanekeep-build-"));
  const auto recipe = TRY(make_recipe(asked, install, scratch.path()));
  const auto ignored = recipe.devcontainer ? recipe.devcontainer->ignored : Strings{};
  name_ignored(ignored, {});
  if (const auto& files = recipe.workspace ? recipe.workspace : recipe.context) {
    for (const auto& path : files->withheld)
      console::say(concat("the build is not given ", path, ", which may hold a secret"), Tone::kWarning);
  }

  const image::BuildRequest builder{.name = kBuilderImage,
                                    .architecture = request.architecture,
                                    .tools_folder = request.tools_folder,
                                    .containers = true,
                                    .refresh = request.refresh,
                                    .prunes = false};
  const auto prepare = [&]() -> Result<> {
    // Before the minutes that a first builder takes.
    TRY(vm::find_programs(install, request.architecture, fleet.settings()));
    console::say(concat("preparing the image '", kBuilderImage, "', in which builds run"));
    return image::build(builder, install, cache).map([](const image::Built&) {});
  };
  request.oci = {.origin = recipe.origin,
                 .afresh = afresh || request.refresh,
                 .prepare = prepare,
                 .make = [&](const std::string& file) { return VmBuild(recipe, install, fleet).make(file); }};
  auto built = TRY(image::build(request, install, cache));
  if (built.image.oci) name_ignored(built.image.oci->root.ignored, ignored);
  return built;
}

}  // namespace lanekeep::images
