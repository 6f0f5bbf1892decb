"""What compiled code runs on: the compiler and its cache, threads, SIMD registers, and the machine's limits."""
