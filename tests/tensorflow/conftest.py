"""These tests run in environment-tensorflow.yml, on the package of the build."""

import os
import sys

from harness import BUILD

sys.path.insert(0, str(BUILD / "python"))
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
