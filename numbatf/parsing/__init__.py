"""Ops that read files and turn their bytes into tensors. All they export is at the top level."""

from numbatf.parsing.contents import *
from numbatf.parsing.delimited import *
from numbatf.parsing.features import *
from numbatf.parsing.parsers import *
from numbatf.parsing.sparse import *
