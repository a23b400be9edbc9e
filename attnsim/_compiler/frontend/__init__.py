"""The front end: C and C++ with Vitis's pragmas in, LLVM IR with marker calls out."""
