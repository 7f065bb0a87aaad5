"""Variable scopes, shared and partitioned variables, and initializers."""

from numbatf.ops.scoping.initializers import *
from numbatf.ops.scoping.partitioners import *
from numbatf.ops.scoping.readiness import *
from numbatf.ops.scoping.scopes import *
from numbatf.ops.scoping.store import *
