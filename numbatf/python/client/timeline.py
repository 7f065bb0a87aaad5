"""tensorflow.python.client.timeline"""

from numbatf.support.timeline import Timeline

__all__ = ["Timeline"]
