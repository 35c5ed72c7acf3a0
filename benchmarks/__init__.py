"""A benchmark is a module of this package with a `measure()`, plain or async, that returns its figures by name.

The first line of its docstring is its line in `scripts/bench --help`. What benchmarks share is in `parts/`.
"""

Figures = dict[str, float]
