// What every Verilated model includes. It is precompiled, which saves a second for each file.
#include "verilated.h"
#include "verilated_dpi.h"
