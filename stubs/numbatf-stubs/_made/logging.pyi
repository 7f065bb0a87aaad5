# Written by `python -m tools.stubs`.
def TaskLevelStatusMessage(msg, *args, **kwargs):
    """Writes `msg % args` at the level ERROR."""
def debug(msg, *args, **kwargs):
    """Writes `msg % args` at the level DEBUG."""
def fatal(msg, *args, **kwargs):
    """Writes `msg % args` at the level CRITICAL."""
def info(msg, *args, **kwargs):
    """Writes `msg % args` at the level INFO."""
def warn(msg, *args, **kwargs):
    """Writes `msg % args` at the level WARNING."""
