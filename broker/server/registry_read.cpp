#include "broker/server/registry_read.hpp"

#include <algorithm>
#include <array>

#include "broker/server/placeholder.hpp"
#include "common/git/wildcard.hpp"

namespace lanekeep::broker {
namespace {

// Web frameworks let X-HTTP-Method-Override, ?_method= and their like turn a GET into anything.
bool names_another_method(const Head& request) {
  const auto mentions_method = [](std::string_view text) { return contains(to_lower(text), "method"); };
  const auto query = request.target.find('?');
  return (query != std::string::npos && mentions_method(percent_decode(request.target.substr(query)))) ||
         std::ranges::any_of(request.fields, mentions_method, &Field::name);
}

constexpr std::string_view kPackageFiles =
    "*.zip *.mod *.info *.tgz *.tar.gz *.whl *.whl.metadata *.crate */download";

// A service that lists packages under one path, and serves their files under another.
struct FilePath {
  std::string_view kind;   // In the registry's path.
  std::string_view files;  // In the path of its files.
};

// GitLab serves files from the project that holds them, by its number, whichever level lists them.
constexpr std::array kGitLabFiles{FilePath{"/packages/npm/", "projects/*/packages/npm"},
                                  FilePath{"/packages/pypi/", "projects/*/packages/pypi/files"},
                                  FilePath{"/packages/pypi/", "groups/*/-/packages/pypi/files"}};

// Azure Artifacts lists ORGANISATION[/PROJECT]/_packaging/FEED, and puts ids for the project and the feed.
constexpr std::array kAzureFiles{FilePath{"npm", "npm/registry"}, FilePath{"pypi", "pypi/download"},
                                 FilePath{"cargo", "cargo/api/v1/crates"}};

bool is_gitlab_file(const std::string& registry, const std::string& target) {
  constexpr std::string_view kApi = "/api/v4/";
  const auto api = registry.find(kApi);
  if (api == std::string::npos) return false;
  const auto root = registry.substr(0, api + kApi.size());
  const auto names = target.starts_with(root) ? split(target.substr(root.size()), '/') : Strings{};
  if (names.size() < 2 || !parse_number(names[1])) return false;
  return std::ranges::any_of(kGitLabFiles, [&](const FilePath& path) {
    auto files = concat(root, path.files);
    files.replace(files.rfind('*'), 1, names[1]);
    return contains(registry + '/', path.kind) && stays_under(target, files);
  });
}

bool is_guid(std::string_view name) {
  return name.size() == 36 && name.find_first_not_of("0123456789abcdef-") == std::string_view::npos;
}

bool is_azure_file(const Url& registry, const std::string& target) {
  auto base = split(registry.target, '/');
  const auto names = split(target, '/');
  const auto at = static_cast<std::size_t>(std::ranges::find(base, "_packaging") - base.begin());
  if (at + 2 >= base.size() || at + 2 >= names.size()) return false;
  // Under the older host names, the organisation is not in the path.
  const bool has_project = at > (registry.to.host.ends_with(".visualstudio.com") ? 0U : 1U);
  if (has_project && is_guid(names[at - 1])) base[at - 1] = names[at - 1];
  const auto feed = percent_decode(names[at + 1]);  // ID, or ID@VIEW.
  const auto view = std::min(feed.find('@'), feed.size());
  if (is_guid(feed.substr(0, view)) && feed.find_first_of("/\\%;?#", view) == std::string::npos)
    base[at + 1] = names[at + 1];
  const auto kind = base[at + 2];
  base.resize(at + 2);
  return std::ranges::any_of(kAzureFiles, [&](const FilePath& path) {
    return kind == path.kind && stays_under(target, concat('/', join(base, "/"), '/', path.files));
  });
}

bool only_reads(const Head& request) {
  return (request.method == "GET" || request.method == "HEAD") && !names_another_method(request);
}

bool is_served_by(const ServedRegistry& registry, const Url& server) {
  return registry.url.to == server.to && registry.url.tls == server.tls;
}

bool is_file_of(const ServedRegistry& registry, const std::string& target) {
  return is_gitlab_file(registry.url.target, target) || is_azure_file(registry.url, target);
}

}  // namespace

const ServedRegistry* registry_read_by(const Head& request, const Url& server,
                                       const std::vector<ServedRegistry>& registries) {
  if (!only_reads(request)) return nullptr;
  const ServedRegistry* by_its_files = nullptr;
  for (const auto& registry : registries) {
    if (registry.authorization.empty() || !is_served_by(registry, server)) continue;
    if (stays_under(request.target, registry.url.target)) return &registry;
    if (by_its_files == nullptr && is_file_of(registry, request.target)) by_its_files = &registry;
  }
  return by_its_files;
}

bool is_download(const Head& request, const Url& server, const std::vector<ServedRegistry>& registries) {
  const auto& target = request.target;
  // A query is how a server is usually told where to redirect to.
  if (!only_reads(request) || contains(target, "?") || !git::fits_any(kPackageFiles, target)) return false;
  return std::ranges::any_of(registries, [&](const ServedRegistry& registry) {
    return is_served_by(registry, server) &&
           (stays_under(target, registry.url.target) || is_file_of(registry, target));
  });
}

std::optional<Url> storage_named_by(const Head& response, const Strings& spellings) {
  constexpr std::array kRedirects{301, 302, 303, 307, 308};
  const auto locations = response.all("location");
  if (std::ranges::count(kRedirects, response.status) == 0 || locations.size() != 1) return std::nullopt;
  if (std::ranges::any_of(spellings, [&](const auto& token) { return contains(locations[0], token); }))
    return std::nullopt;
  auto url = parse_url(locations[0].substr(0, locations[0].find('#')));
  if (!url || !url->tls || !url->user.empty() || url->to.host == kHostLoopback) return std::nullopt;
  const auto address = Address::parse(url->to.host);
  if (address && scope_of(*address) != Scope::kPublic) return std::nullopt;
  if (!url->target.starts_with('/')) url->target.insert(0, "/");
  return std::move(*url);
}

}  // namespace lanekeep::broker
