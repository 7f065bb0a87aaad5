# Written by `python -m tools.stubs`.
"""tf.gfile"""
from numbatf.support.files import GFile as GFile
from numbatf.support.files import GFile as _FastGFile
from numbatf.support.files import GFile as _Open
from numbatf.support.older_files import Copy as Copy
from numbatf.support.older_files import DeleteRecursively as DeleteRecursively
from numbatf.support.older_files import Exists as Exists
from numbatf.support.older_files import Glob as Glob
from numbatf.support.older_files import IsDirectory as IsDirectory
from numbatf.support.older_files import ListDirectory as ListDirectory
from numbatf.support.older_files import MakeDirs as MakeDirs
from numbatf.support.older_files import MkDir as MkDir
from numbatf.support.older_files import Remove as Remove
from numbatf.support.older_files import Rename as Rename
from numbatf.support.older_files import Stat as Stat
from numbatf.support.older_files import Walk as Walk
FastGFile = _FastGFile
Open = _Open
