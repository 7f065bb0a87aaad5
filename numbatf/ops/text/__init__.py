"""Ops on strings, which are object arrays of bytes and are computed on the host."""

from numbatf.ops.text import crossing as crossing
from numbatf.ops.text import grams as grams
from numbatf.ops.text import unicode as unicode
from numbatf.ops.text.characters import *
from numbatf.ops.text.conversions import *
from numbatf.ops.text.hashes import *
from numbatf.ops.text.joins import *
from numbatf.ops.text.patterns import *
from numbatf.ops.text.splits import *
