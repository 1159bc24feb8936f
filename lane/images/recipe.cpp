#include "lane/images/recipe.hpp"

#include <sys/stat.h>

#include "common/git/repository.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "image/builder/digest.hpp"
#include "lane/policy/document.hpp"

namespace lanekeep::images {
namespace {

constexpr const char* kFromName = "lanekeep/from";

// The root of the repository that holds `folder`, or else `folder` itself.
std::string project_of(const std::string& folder) {
  const auto repository = git::find_repository(folder);
  return repository ? repository->worktree : folder;
}

// Where a path that the repository chose leads. `what` is for the message.
Result<std::string> inside(const std::string& repository, const std::string& path, std::string_view what) {
  const auto real = resolve_path(path);
  if (real && (!is_within(*real, repository) ||
               contains(to_lower(real->substr(repository.size())) + '/', "/.git/"))) {
    return fail(what, ' ', path, " leads outside the repository's files, to ", *real,
                ", so it was not read; to use it, name it yourself with --dockerfile and --context");
  }
  if (!real || !path_exists(*real)) return fail(what, ' ', path, " is not there");
  return *real;
}

// A pipe in a file's place would be waited on for ever.
Result<std::string> read_plain_file(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return fail_errno("cannot read ", path);
  if (!S_ISREG(status.st_mode)) return fail(path, " is not a file");
  return read_file(path, policy::kLongestDocument);
}

Result<std::string> find_devcontainer(const std::string& repository) {
  for (const auto* usual : {".devcontainer/devcontainer.json", ".devcontainer.json"}) {
    if (path_exists(path_join(repository, usual))) return path_join(repository, usual);
  }
  Strings found;
  for (const auto& name : list_folder(repository + "/.devcontainer").value_or(Strings{})) {
    const auto path = concat(".devcontainer/", name, "/devcontainer.json");
    if (path_exists(path_join(repository, path))) found.push_back(path);
  }
  if (found.size() == 1) return path_join(repository, found[0]);
  if (found.empty())
    return fail("there is no .devcontainer/devcontainer.json in ", repository,
                "; name one with --config FILE");
  return fail("there are several dev containers; choose with --config: ", join(found, ", "));
}

class RecipeMaker {
 public:
  RecipeMaker(const Asked& asked, const std::string& scratch) : asked_(asked) {
    recipe_.asked = asked;
    recipe_.scratch = scratch;
  }

  Result<Recipe> make(const Install& install) {
    here_ = TRY(current_folder());
    for (const auto& argument : asked_.arguments) {
      if (argument.find('=') == 0 || !contains(argument, "="))
        return fail("--build-arg '", argument.substr(0, 80), "' has no value; give NAME=VALUE");
    }
    TRY(asked_.devcontainer ? take_devcontainer() : asked_.from.empty() ? take_dockerfile() : take_image());
    if (recipe_.dockerfile.empty() && (!asked_.target.empty() || !asked_.arguments.empty()))
      return fail("--target and --build-arg are for a Dockerfile, and this build has none; leave them out");
    if (!asked_.target.empty()) pass_on("--target", asked_.target);
    for (const auto& argument : asked_.arguments) pass_on("--build-arg", argument);
    for (const auto& given : asked_.pulls) TRY(add_pull(given));
    for (const auto& exception : asked_.network.network) {
      repeat("--allow-net", exception.to);
      repeat("--purpose", exception.purpose);
    }
    TRY(check_image_can_be_had());
    recipe_.origin.key = TRY(key(install));
    return std::move(recipe_);
  }

 private:
  void repeat(const std::string& flag, const std::string& value) {
    recipe_.origin.flags.insert(recipe_.origin.flags.end(), {flag, value});
  }

  void pass_on(const std::string& flag, const std::string& value) {
    repeat(flag, value);
    recipe_.build_flags.push_back(concat(flag, '=', value));
  }

  // A reference as it can be given again in any folder.
  static Result<std::string> from_anywhere(const std::string& reference) {
    auto location = TRY(location_of(reference));
    return location.starts_with("docker://") ? reference : location;
  }

  Result<> take_image() {
    recipe_.origin = {.kind = "image", .source = TRY(from_anywhere(asked_.from))};
    repeat("--from", recipe_.origin.source);
    recipe_.image = kFromName;
    recipe_.pulls.push_back(TRY(look_up(kFromName, asked_.from, asked_.architecture)));
    return {};
  }

  Result<> use_dockerfile(const std::string& file, const std::string& context) {
    recipe_.dockerfile = TRY(read_plain_file(file));
    if (trim(recipe_.dockerfile).empty()) return fail(file, " is empty; start it with a FROM line");
    if (!is_folder(context)) return fail("the context ", context, " is not a folder");
    recipe_.context = TRY(archive_context(context, recipe_.scratch + "/context.tar"));
    return {};
  }

  // The operator chose this spelling, but a link on the way may be the repository's.
  [[nodiscard]] Result<std::string> named_by_operator(const std::string& given, std::string_view what) const {
    const auto repository = project_of(here_);
    const auto spelled = path_join(here_, given);
    if (is_within(spelled, repository) && !contains(spelled + '/', "/../"))
      return inside(repository, spelled, what);
    const auto real = real_path(spelled);
    if (!real) return fail(what, ' ', spelled, " is not there");
    return *real;
  }

  Result<> take_dockerfile() {
    const auto file = TRY(named_by_operator(asked_.dockerfile, "the Dockerfile"));
    const auto context =
        asked_.context.empty() ? here_ : TRY(named_by_operator(asked_.context, "the context"));
    recipe_.origin = {
        .kind = "dockerfile", .source = file, .flags = {"--dockerfile", file, "--context", context}};
    return use_dockerfile(file, context);
  }

  Result<> take_devcontainer() {
    DevContainerFile file{.repository = project_of(here_)};
    file.path = TRY(named_by_operator(
        asked_.config.empty() ? TRY(find_devcontainer(file.repository)) : asked_.config, "the file"));
    if (!is_within(file.path, file.repository)) file.repository = project_of(parent_of(file.path));
    file.bytes = TRY(read_plain_file(file.path));
    recipe_.origin = {
        .kind = "devcontainer", .source = file.path, .flags = {"--devcontainer", "--config", file.path}};
    if (!asked_.set_up) recipe_.origin.flags.emplace_back("--no-setup");

    const auto read = TRY(file.parse());
    file.ignored = read.ignored;
    recipe_.image = read.image;
    if (!read.dockerfile.empty()) {
      const auto folder = parent_of(file.path);
      TRY(use_dockerfile(TRY(inside(file.repository, path_join(folder, read.dockerfile), "the Dockerfile")),
                         TRY(inside(file.repository, path_join(folder, read.context), "the context"))));
      if (!read.target.empty()) recipe_.build_flags.push_back("--target=" + read.target);
      for (const auto& argument : to_assignments(read.arguments))
        recipe_.build_flags.push_back("--build-arg=" + argument);
    }
    if (asked_.set_up && !read.set_up.empty())
      recipe_.workspace = TRY(archive_context(file.repository, recipe_.scratch + "/workspace.tar"));
    recipe_.devcontainer = std::move(file);
    return {};
  }

  Result<> add_pull(const std::string& given) {
    const auto equals = given.find('=');
    const auto name = given.substr(0, equals);
    const auto reference = equals == std::string::npos ? given : given.substr(equals + 1);
    if (!is_image_name(name) || !TRY(location_of(name)).starts_with("docker://")) {
      return fail("--pull cannot call an image '", name.substr(0, 200),
                  "'; give NAME=REFERENCE, where NAME is what the FROM line says");
    }
    repeat("--pull", equals == std::string::npos ? given : concat(name, '=', TRY(from_anywhere(reference))));
    const auto at = name.find('@');
    const auto& pulled =
        recipe_.pulls.emplace_back(TRY(look_up(name.substr(0, at), reference, asked_.architecture)));
    if (at == std::string::npos) return {};

    // Docker knows no digest for an image that it has loaded. So that is checked here, and then left out.
    if (name.substr(at + 1) != pulled.digest)
      return fail(reference, " has the digest ", pulled.digest, ", and so is not ", name,
                  "; name it by its digest");
    for (auto* text : {&recipe_.image, &recipe_.dockerfile}) {
      for (std::size_t found = 0; (found = text->find(name, found)) != std::string::npos;)
        text->replace(found, name.size(), pulled.name);
    }
    return {};
  }

  // This much can be told without the minute that a VM would take to find it.
  [[nodiscard]] Result<> check_image_can_be_had() const {
    if (recipe_.image.empty() || !recipe_.pulls.empty() || !asked_.network.network.empty()) return {};
    return fail("the dev container's image has to be pulled; to do that with your own log-in, add --pull ",
                recipe_.image);
  }

  [[nodiscard]] Result<std::string> key(const Install& install) const {
    Strings inputs{TRY(read_file(install.share("image/lane-build.sh"))),
                   std::string(version()),
                   std::string(asked_.architecture.debian),
                   recipe_.image,
                   recipe_.dockerfile,
                   shell_join(recipe_.build_flags),
                   asked_.set_up ? "set up" : "not set up"};
    for (const auto& pulled : recipe_.pulls) inputs.insert(inputs.end(), {pulled.name, pulled.digest});
    if (const auto& file = recipe_.devcontainer) inputs.insert(inputs.end(), {file->bytes, file->repository});
    for (const auto& files : {recipe_.context, recipe_.workspace})
      inputs.push_back(files ? TRY(image::digest_of_file(files->archive)) : "");
    return sha256_of(shell_join(inputs)).substr(0, 32);
  }

  const Asked& asked_;
  std::string here_;
  Recipe recipe_;
};

}  // namespace

Result<DevContainer> DevContainerFile::parse(const BuiltImage& built) const {
  return parse_devcontainer(bytes, path, name_of(repository), built);
}

Result<Recipe> make_recipe(const Asked& asked, const Install& install, const std::string& scratch) {
  return RecipeMaker(asked, scratch).make(install);
}

}  // namespace lanekeep::images
