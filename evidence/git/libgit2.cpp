#include "evidence/git/libgit2.hpp"

#include <dlfcn.h>
#include <git2.h>
#include <pthread.h>
#include <csignal>
#include <mutex>

namespace lanekeep::evidence {
namespace {

constexpr const char* kLibgit2File = LANEKEEP_LIBGIT2_PREFIX LIBGIT2_SOVERSION LANEKEEP_LIBGIT2_SUFFIX;

// The headers give each function its type, and the version in the file's name keeps the two in step.
#define LIBGIT2(name) reinterpret_cast<decltype(&(name))>(::dlsym(libgit2_handle(), #name))

void* libgit2_handle() {
  static void* const handle = [] {
    void* loaded = ::dlopen(kLibgit2File, RTLD_LAZY | RTLD_LOCAL);
    if (loaded == nullptr) return loaded;
    const auto init = reinterpret_cast<decltype(&git_libgit2_init)>(::dlsym(loaded, "git_libgit2_init"));
    const auto set = reinterpret_cast<decltype(&git_libgit2_opts)>(::dlsym(loaded, "git_libgit2_opts"));
    if (init == nullptr || set == nullptr || init() <= 0) return static_cast<void*>(nullptr);
    set(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);  // `Blobs` checks each one, several times as fast.
    return loaded;
  }();
  return handle;
}

int add_hunk_header(const git_diff_delta* /*file*/, const git_diff_hunk* hunk, void* text) {
  static_cast<std::string*>(text)->append(hunk->header, hunk->header_len);
  return 0;
}

int add_hunk_line(const git_diff_delta* /*file*/, const git_diff_hunk* /*hunk*/, const git_diff_line* line,
                  void* text) {
  auto& hunks = *static_cast<std::string*>(text);
  // Any other line is the remark on a missing final newline.
  if (line->origin == ' ' || line->origin == '+' || line->origin == '-') hunks += line->origin;
  hunks.append(line->content, line->content_len);
  return 0;
}

}  // namespace

std::future<void> load_libgit2_meanwhile() {
  // A fork waits, or its child would find the loader half way through a change.
  static std::mutex loading;
  static const bool forks_wait =
      ::pthread_atfork([] { loading.lock(); }, [] { loading.unlock(); }, [] { loading.unlock(); }) == 0;
  if (!forks_wait) return {};
  sigset_t all, before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);  // The new thread takes no signal.
  // Where no thread can start, nothing runs, and the first use loads it.
  auto loaded = std::async(std::launch::async | std::launch::deferred, [] {
    const std::lock_guard lock(loading);
    libgit2_handle();
  });
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return loaded;
}

ObjectStore::ObjectStore(const std::string& objects_folder) {
  git_odb* store = nullptr;
  if (libgit2_handle() == nullptr || LIBGIT2(git_odb_open)(&store, objects_folder.c_str()) != 0) return;
  store_ = std::shared_ptr<git_odb>(store, LIBGIT2(git_odb_free));
}

std::optional<std::string> ObjectStore::read(std::string_view id, std::size_t limit) const {
  auto* store = static_cast<git_odb*>(store_.get());
  git_oid name{};
  if (store == nullptr || id.size() != sizeof name.id) return std::nullopt;
  std::memcpy(name.id, id.data(), id.size());
  std::size_t size = 0;
  git_object_t type = GIT_OBJECT_INVALID;
  git_odb_object* object = nullptr;
  if (LIBGIT2(git_odb_read_header)(&size, &type, store, &name) != 0 || size > limit ||
      LIBGIT2(git_odb_read)(&object, store, &name) != 0) {
    return std::nullopt;
  }
  const std::shared_ptr<git_odb_object> owner(object, LIBGIT2(git_odb_object_free));
  return std::string(static_cast<const char*>(LIBGIT2(git_odb_object_data)(object)),
                     LIBGIT2(git_odb_object_size)(object));
}

Result<std::string> diff_hunks(std::string_view before, std::string_view after) {
  if (libgit2_handle() == nullptr) return fail("cannot load ", kLibgit2File, "; install libgit2");
  git_diff_options options = GIT_DIFF_OPTIONS_INIT;
  options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
  std::string hunks;
  hunks.reserve((before.size() + after.size()) * 9 / 8);  // Growing would copy it; unused pages cost nothing.
  if (LIBGIT2(git_diff_buffers)(before.data(), before.size(), nullptr, after.data(), after.size(), nullptr,
                                &options, nullptr, nullptr, add_hunk_header, add_hunk_line, &hunks) != 0) {
    return fail("libgit2 could not compare two texts");
  }
  return hunks;
}

#undef LIBGIT2

}  // namespace lanekeep::evidence
