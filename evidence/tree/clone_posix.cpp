#include "evidence/tree/clone.hpp"

bool lanekeep::evidence::clone_file(int /*from*/, int /*to*/) { return false; }
