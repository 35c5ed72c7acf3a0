"""Attaches the reporters, through PYTHONPATH, in a Python whose environment set-up did not make."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

here = __file__.rpartition("/")[0]
sys.path[:] = [folder for folder in sys.path if folder != here]
sys.path.append(here.rpartition("/")[0])
__import__("arcus_listen").attach(os.environ.get("ARCUS_PYTHON_REPORTER", ""))

hidden = PathFinder.find_spec("sitecustomize")  # The system's or the project's own.
if hidden and hidden.loader:
    hidden.loader.exec_module(module_from_spec(hidden))
