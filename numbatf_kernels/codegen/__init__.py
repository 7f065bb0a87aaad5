"""From Python to machine code: explicit vectors, the two routes through LLVM, and the cache."""
