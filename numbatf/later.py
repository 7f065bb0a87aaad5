"""The top-level names that load on first use, which keeps `import numbatf` quick."""

from numbatf.formats.exports import *
from numbatf.ops.later import *
