"""The path tf.contrib.framework.python, under which programs import the same things."""

from numbatf.contrib import framework as _framework
from numbatf.contrib.aliases import alias
from numbatf.contrib.framework import arg_scopes

__path__: list[str] = []
ops = alias(f"{__name__}.ops", _framework, arg_scope=arg_scopes)
framework = alias(f"{__name__}.framework", _framework)
