# Written by `python -m tools.stubs`.
"""tf.logging"""
from builtins import int as _type_int
from numbatf._made import logging as _in_logging
from numbatf.support.logs import flush as flush
from numbatf.support.logs import get_verbosity as get_verbosity
from numbatf.support.logs import log as _vlog
from numbatf.support.logs import log as log
from numbatf.support.logs import log_every_n as log_every_n
from numbatf.support.logs import log_first_n as log_first_n
from numbatf.support.logs import log_if as log_if
from numbatf.support.logs import set_verbosity as set_verbosity
DEBUG: _type_int
ERROR: _type_int
FATAL: _type_int
INFO: _type_int
TaskLevelStatusMessage = _in_logging.TaskLevelStatusMessage
WARN: _type_int
debug = _in_logging.debug
error = _in_logging.TaskLevelStatusMessage
fatal = _in_logging.fatal
info = _in_logging.info
vlog = _vlog
warn = _in_logging.warn
warning = _in_logging.warn
