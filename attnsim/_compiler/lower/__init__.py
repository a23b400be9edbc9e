"""From LLVM IR to our own, with every loop still rolled."""
