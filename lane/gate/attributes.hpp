// Which attributes git gives a file, and whether a commit would take a file out from under its filter.
#pragma once

#include <map>

#include "lane/gate/content.hpp"

namespace lanekeep::gate {

// By name. A value is "set", "unset", or what the attribute was given.
using Attributes = std::map<std::string, std::string>;

// As `git add` finds them where the work tree is `folder` (by default, an empty one): a .gitattributes that
// is not there is taken from `index`. A path with no attributes is left out.
Result<std::map<std::string, Attributes>> attributes_of(const Git& git, const Strings& paths,
                                                        const std::string& index,
                                                        const std::string& folder = {});

// The driver that these name, whether or not it is set up; or empty.
std::string filter_in(const Attributes& attributes);

// Adds the work tree's other .gitattributes files above `content.paths`, committed or not, to
// `content.after`; or to `content.before`, as they were when the lane began.
Result<> add_attribute_files(const evidence::Baseline& baseline, const Content& content);
Result<> add_earlier_attribute_files(const evidence::Baseline& baseline, const Content& content);

// The same for `content.after`, with the files that are in `folder`.
Result<> add_attribute_files(const std::string& folder, const Content& content);

struct Unfiltered {
  std::string path;
  std::string why;  // To follow the path.
};

// The files that `tree` would hold, now or at their next change, without a filter that they had or that they
// name. Such a filter may be what encrypts them.
Result<std::vector<Unfiltered>> unfiltered_files(const Git& git, const Content& content,
                                                 const std::string& parent, const std::string& tree);

}  // namespace lanekeep::gate
