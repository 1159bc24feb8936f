// Spreads system calls over a few threads. Small jobs start none, and all have ended on return.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <vector>

#include "common/sys/result.hpp"

namespace lanekeep::evidence {

// Calls `visit(task, more)` for each task, and for those that it adds to `more`, until one fails.
template <typename Task, typename Visit>
Result<> walk(std::vector<Task> pending, const Visit& visit) {
  constexpr std::size_t kWorthThreads = 4;
  constexpr unsigned kMostThreads = 8;
  std::mutex mutex;
  std::condition_variable changed;
  std::size_t busy = 0;
  std::optional<Error> failure;

  // Until all is done or, if `alone`, until there is enough to share.
  const auto work = [&](bool alone) {
    std::vector<Task> more;
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [&] { return failure || !pending.empty() || busy == 0; });
      if (failure || pending.empty() || (alone && pending.size() >= kWorthThreads)) return;
      const Task task = std::move(pending.back());
      pending.pop_back();
      ++busy;
      lock.unlock();
      auto visited = visit(task, more);
      lock.lock();
      --busy;
      if (!visited && !failure) failure = std::move(visited.error());
      std::move(more.rbegin(), more.rend(), std::back_inserter(pending));
      more.clear();
      changed.notify_all();
    }
  };

  work(true);
  if (!failure && !pending.empty()) {
    std::vector<std::thread> helpers;
    try {
      const auto threads = std::min(std::thread::hardware_concurrency(), kMostThreads);
      while (helpers.size() + 1 < threads) helpers.emplace_back(work, false);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // At a limit on processes, fewer threads do the same work.
    }
    work(false);
    for (auto& helper : helpers) helper.join();
  }
  if (failure) return tl::unexpected(std::move(*failure));
  return {};
}

// For `in_slices`: how many make work enough to share, if each is one system call, or a whole small file.
inline constexpr std::size_t kCallsInASlice = 2048;
inline constexpr std::size_t kFilesInASlice = 64;

// Calls `each(i)` for every i below `count`.
template <typename Each>
Result<> in_slices(std::size_t count, std::size_t size, const Each& each) {
  const auto slice = [&](std::size_t start, std::vector<std::size_t>& /*more*/) -> Result<> {
    for (auto i = start; i < std::min(start + size, count); ++i) TRY(each(i));
    return {};
  };
  std::vector<std::size_t> starts;
  if (count <= size) return slice(0, starts);
  for (std::size_t start = 0; start < count; start += size) starts.push_back(start);
  return walk(std::move(starts), slice);
}

}  // namespace lanekeep::evidence
