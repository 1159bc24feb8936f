#include "envscrub/command_line.hpp"

int main(int argc, char** argv) { return lanekeep::envscrub::run({argv + 1, argv + argc}); }
