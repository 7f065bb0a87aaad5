"""tf.logging"""

from logging import DEBUG, ERROR, FATAL, INFO, WARN

from numbatf.support.logs import (
    debug,
    error,
    fatal,
    flush,
    get_verbosity,
    info,
    log,
    log_every_n,
    log_first_n,
    log_if,
    set_verbosity,
    warning,
)
from numbatf.support.logs import error as TaskLevelStatusMessage
from numbatf.support.logs import log as vlog
from numbatf.support.logs import warning as warn
