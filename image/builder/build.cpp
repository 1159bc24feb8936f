#include "image/builder/build.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <optional>

#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/units.hpp"
#include "image/builder/base.hpp"
#include "image/builder/digest.hpp"
#include "image/builder/disk.hpp"
#include "image/builder/package_lock.hpp"

namespace lanekeep::image {
namespace {

// All that can be settled before anything is fetched or written.
struct Design {
  Image image;
  Layer layer;
  Strings base_packages;
};

Result<UniqueFd> lock_cache(const std::string& cache) {
  TRY(make_folders(cache));
  auto lock = TRY(open_file(cache + "/lock", O_RDWR | O_CREAT));
  for (bool said = false; ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0; said = true) {
    if (errno != EWOULDBLOCK) return fail_errno("cannot lock ", cache);
    if (!said) console::say("waiting for another build to finish");
    TRY(interruption::check());
    ::poll(nullptr, 0, 100);
  }
  return lock;
}

bool is_lanekeeps(const std::string& path, const Layer& own) {
  return path == "/usr/bin/git" || path == "/bin/git" ||
         std::ranges::find(own, path, &LayerEntry::path) != own.end();
}

void sort_without_repeats(Strings& names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
}

Result<Design> design_image(const BuildRequest& request, const Install& install, const std::string& cache) {
  Design design{.image = {.name = request.name, .architecture = request.architecture}};
  auto& image = design.image;
  image.lanekeep = version();
  if (!request.tools_folder.empty()) image.tools_folder = TRY(real_path(request.tools_folder));
  image.tools = TRY(tools_digest(install, image.tools_folder, image.architecture));
  image.folder = concat(cache, "/images/", image.name, '-', short_digest(image.tools));

  const auto is_deb = [](const std::string& path) {
    return to_lower(path).ends_with(".deb") && !contains(path, ":/");
  };
  if (request.oci && (!request.packages.empty() || std::ranges::any_of(request.additions, is_deb))) {
    return fail(
        "a Debian package cannot be added to an OCI image; install it in a Dockerfile, and build that");
  }
  if (request.oci && request.containers)
    return fail("an OCI image cannot be given a container engine; leave out --containers");

  for (const auto& list : request.packages) {
    for (const auto& word : split(list, ',')) {
      const auto package = to_lower(trim(word));
      if (!is_package_name(package)) {
        return fail("'", word, "' is not the name of a Debian package; give a .deb file with --add");
      }
      image.packages.push_back(package);
    }
  }
  sort_without_repeats(image.packages);
  image.containers = request.containers;
  design.base_packages = image.packages;
  if (image.containers) std::ranges::copy(kEnginePackages, std::back_inserter(design.base_packages));
  sort_without_repeats(design.base_packages);
  auto base =
      concat(TRY(recipe_digest(install)), image.architecture.debian, ' ', join(design.base_packages, " "));

  auto own =
      TRY(tools_layer(TRY(guest_tools(install, image.architecture, image.tools_folder)), image.architecture));
  std::ranges::copy(machine_layer(install), std::back_inserter(own));
  if (image.containers) std::ranges::copy(engine_layer(install), std::back_inserter(own));
  design.layer = own;
  for (const auto& given : request.additions) {
    // Absolute, so that the recorded command builds the same image from any folder.
    const auto addition = path_join(TRY(current_folder()), given);
    if (is_deb(addition)) {
      base += image.added[addition] = TRY(digest_of_file(addition));
      design.base_packages.push_back(addition);
      continue;
    }
    const auto layer = TRY(added_layer(addition));
    for (const auto& entry : layer) {
      if (is_lanekeeps(entry.path, own)) {
        return fail("cannot add ", given, ": ", entry.path, " is lanekeep's own; place it with SOURCE:/PATH");
      }
    }
    std::ranges::copy(request.oci ? TRY(over_the_root(layer)) : layer, std::back_inserter(design.layer));
    image.added[addition] = TRY(digest_of_layer(layer));
  }
  image.base = short_digest(digest_of(base));
  return design;
}

Result<> hold_to_lock(const std::optional<PackageLock>& locked, const std::string& folder,
                      const std::string& lock_file, std::string_view advice) {
  if (!locked) return {};
  auto differences = drift(*locked, TRY(read_lock(folder + "/packages.lock")));
  if (differences.empty()) return {};
  if (const auto count = differences.size(); count > 4) {
    differences.resize(3);
    differences.push_back(concat("and ", count - 3, " more"));
  }
  return fail("the packages have drifted from ", lock_file, ": ", join(differences, ", "), "; ", advice,
              "build without --locked to accept them");
}

Result<> move_into_place(const std::string& draft, const std::string& folder) {
  TRY(make_folders(parent_of(folder)));
  TRY(remove_tree(folder));
  if (::rename(draft.c_str(), folder.c_str()) != 0) return fail_errno("cannot make ", folder);
  return {};
}

// The image that is there already, if it is the one that `design` and `base` would make.
std::optional<Image> already_built(const Image& design, const std::string& base) {
  const auto image = load_image(design.folder);
  const auto lock = digest_of_file(base + "/packages.lock");
  if (image && lock && image->base == design.base && image->added == design.added &&
      image->oci == design.oci && image->containers == design.containers &&
      image->packages == design.packages && image->tools == design.tools &&
      image->tools_folder == design.tools_folder && verify(*image, image->folder) &&
      image->files.at("packages.lock") == *lock) {
    return *image;
  }
  return std::nullopt;
}

Result<Image> assemble(Design design, const std::string& base, const std::string& draft) {
  TRY(make_folders(draft));
  for (const auto* file : {"kernel", "initrd", "packages.lock"}) {
    TRY(write_file(path_join(draft, file), TRY(read_file(path_join(base, file)))));
  }
  TRY(write_disk(base + "/disk", design.layer, draft + "/disk"));
  // The folders above keep the files private. A VM's account reads them through links of its own.
  for (const auto* file : kImageFiles) ::chmod(path_join(draft, file).c_str(), 0644);
  auto& image = design.image;
  image.files = TRY(digests_in(draft));
  image.digest = digest_of_files(image.files);
  image.disk_size = TRY(virtual_size(draft + "/disk"));
  image.built = timestamp();
  TRY(store_image(image, draft));
  return image;
}

Result<OciRoot> make_root(const OciRequest& request, const std::string& draft, const std::string& folder) {
  TRY(make_folders(draft));
  auto root = TRY(store_root(draft, TRY(request.make(root_file(draft)))));
  TRY(move_into_place(draft, folder));
  return root;
}

}  // namespace

Result<Built> build(const BuildRequest& request, const Install& install, const std::string& cache) {
  TRY(check_disk_programs());
  auto design = TRY(design_image(request, install, cache));
  Built built{.lock_file = request.lock_file};
  if (built.lock_file.empty()) built.lock_file = concat(cache, "/locks/", request.name, ".lock");
  std::optional<PackageLock> locked;
  if (request.locked && !TRY(is_present(built.lock_file))) {
    return fail("there is no lock file ", built.lock_file, "; build once without --locked to write it");
  }
  // Without --locked the file is written over, which must never befall a file of another kind.
  if (request.locked ||
      (!request.lock_file.empty() && !TRY(empty_if_absent(read_file(built.lock_file))).empty())) {
    auto read = TRY(read_lock(built.lock_file));
    if (request.locked) locked = std::move(read);
  }

  const auto& oci = request.oci;
  const auto root_place = oci ? root_folder(cache, oci->origin.key) : "";
  auto root = oci && !oci->afresh ? load_root(root_place) : fail("not cached");
  if (oci && !root) TRY(oci->prepare());

  const auto cache_lock = TRY(lock_cache(cache));
  TRY(make_folders(cache + "/drafts"));
  const auto drafts = TRY(TempFolder::make(cache + "/drafts/"));
  const auto base = concat(cache, "/bases/", design.image.base);
  if (request.refresh || !is_sound_base(base)) {
    const auto draft = drafts.path() + "/base";
    TRY(build_base(install, request.architecture, design.base_packages, locked ? apt_pins(*locked) : "",
                   draft));
    TRY(hold_to_lock(locked, draft, built.lock_file, ""));
    TRY(move_into_place(draft, base));
  } else {
    TRY(hold_to_lock(locked, base, built.lock_file, "add --refresh to fetch the locked versions, or "));
  }

  if (oci) {
    if (!root) root = TRY(make_root(*oci, drafts.path() + "/root", root_place));
    design.image.oci = {oci->origin, *root};
    std::ranges::copy(root_layer(root_place), std::back_inserter(design.layer));
  }

  if (const auto image = already_built(design.image, base)) {
    built.image = *image;
    built.cached = true;
  } else {
    console::say("adding the guest tools");
    built.image = TRY(assemble(design, base, drafts.path() + "/image"));
    TRY(interruption::check());
    TRY(move_into_place(drafts.path() + "/image", built.image.folder));
  }
  if (!request.locked) {
    TRY(make_folders(parent_of(built.lock_file), request.lock_file.empty() ? 0700 : 0777));
    TRY(write_file_atomic(built.lock_file, TRY(read_file(base + "/packages.lock")), 0644));
  }
  if (request.prunes) TRY(prune(cache));
  return built;
}

Result<std::size_t> remove(const std::string& name, const std::string& cache) {
  if (!TRY(is_present(cache))) return 0;
  const auto cache_lock = TRY(lock_cache(cache));
  const auto count = TRY(remove_images(cache, name));
  TRY(prune(cache));
  return count;
}

}  // namespace lanekeep::image
