"""Training that starts, resumes, logs and stops by itself. All that this exports is in tf.train."""

from numbatf.cluster.server import *
from numbatf.cluster.specs import *
from numbatf.supervision.coordinator import *
from numbatf.supervision.hooks import *
from numbatf.supervision.monitored import *
from numbatf.supervision.preparing import *
from numbatf.supervision.profiling import *
from numbatf.supervision.recording import *
from numbatf.supervision.supervisor import *
from numbatf.supervision.synchronous import *
from numbatf.supervision.watching import *
