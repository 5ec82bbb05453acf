// debuggee FILE STEPS: launches the kernel `spin` of FILE, with the settings of the environment.
#include <hone/hone.h>
#include <unistd.h>

#include <cstdio>

extern "C" [[gnu::noinline]] void after_unloading() { std::puts("done"); }

int main(int count, char** words) {
  if (count != 3) return 2;
  std::fprintf(stderr, "process %d starts\n", getpid());
  {
    std::vector<float> y(4, 1.5F);
    hone::Engine().load(words[1], "spin")(y, std::stoi(words[2]));
  }
  after_unloading();
}
