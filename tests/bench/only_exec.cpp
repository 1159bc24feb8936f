// only_exec PROGRAM ARGUMENT...: the least that any program standing in front of another can cost.
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc > 1) ::execv(argv[1], argv + 1);
  return 127;
}
