// Runs the timing program, which is a library because that links in a tenth of the time.
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments) {
    void *program = dlopen("./timing.so", RTLD_NOW);
    if (!program) return fputs(dlerror(), stderr), 1;
    return ((int (*)(int, char **))dlsym(program, "main"))(count, arguments);
}
