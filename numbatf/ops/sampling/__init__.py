"""Random draws beyond the plain uniform and normal ones."""

from numbatf.ops.sampling import candidates, stateless
from numbatf.ops.sampling.choices import *
from numbatf.ops.sampling.distributions import *
