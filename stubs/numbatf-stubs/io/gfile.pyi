# Written by `python -m tools.stubs`.
"""tf.io.gfile"""
from numbatf.support.files import GFile as GFile
from numbatf.support.files import copy as copy
from numbatf.support.files import exists as exists
from numbatf.support.files import get_registered_schemes as get_registered_schemes
from numbatf.support.files import glob as glob
from numbatf.support.files import isdir as isdir
from numbatf.support.files import join as join
from numbatf.support.files import listdir as listdir
from numbatf.support.files import makedirs as makedirs
from numbatf.support.files import mkdir as mkdir
from numbatf.support.files import remove as remove
from numbatf.support.files import rename as rename
from numbatf.support.files import rmtree as rmtree
from numbatf.support.files import stat as stat
from numbatf.support.files import walk as walk
