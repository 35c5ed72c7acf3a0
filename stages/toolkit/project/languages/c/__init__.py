"""C and C++: CMake projects, tested with CTest."""
