// The shell's one DPI function. The bench has by then loaded the design's library, globally.
#include <dlfcn.h>

extern "C" unsigned attnsim_shell_advance(unsigned cycles) {
    using Advance = unsigned (*)(unsigned);
    static const auto advance = reinterpret_cast<Advance>(dlsym(RTLD_DEFAULT, "attnsim_advance"));
    return advance(cycles);
}
