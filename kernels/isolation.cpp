// Keeps the Kokkos inside this plug-in from harming the process. The linker's --wrap option sends
// the plug-in's calls of these two C library functions here.
#include "kokkos_version.hpp"

#include <string_view>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker prescribes these names
extern "C" {

char *__real_getenv(const char *name);

// Kokkos aborts on a KOKKOS_* variable that it dislikes or that differs from our settings. The core
// reads those that apply and passes them on, so Kokkos sees only the ones that load its tools.
char *__wrap_getenv(const char *name) {
  const std::string_view variable = name;
  if (variable == "KOKKOS_PROFILE_LIBRARY") {
    char *newer = __real_getenv("KOKKOS_TOOLS_LIBS");
    if (newer)
      return kk::kokkos_reads_tools_libs ? nullptr : newer;
  } else if (variable.rfind("KOKKOS_", 0) == 0 && variable != "KOKKOS_TOOLS_LIBS" &&
             variable != "KOKKOS_TOOLS_ARGS") {
    return nullptr;
  }
  return __real_getenv(name);
}

// No static destructor of the plug-in runs. The host may still compute in other threads, or close
// its Lua state in an exit handler of its own, and a forked child has nothing to tear down.
int __wrap___cxa_atexit(void (*)(void *), void *, void *) { return 0; }
}
// NOLINTEND(bugprone-reserved-identifier)
