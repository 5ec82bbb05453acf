// Plays the part of libhone.so.
#include "backends/installation.h"

extern "C" __attribute__((visibility("default"))) void ask_private_folder(std::filesystem::path* folder) {
  *folder = hone::backend::private_folder();
}
