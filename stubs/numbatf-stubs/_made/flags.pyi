# Written by `python -m tools.stubs`.
def DEFINE_bool(name, default, help, flag_values=..., module_name=None, required=False, **args):
    """Registers a boolean flag.

    Such a boolean flag does not take an argument.  If a user wants to
    specify a false value explicitly, the long option beginning with 'no'
    must be used: i.e. --noflag

    This flag will have a value of None, True or False.  None is possible
    if default=None and the user does not specify the flag on the command
    line.

    Args:
      name: str, the flag name.
      default: bool|str|None, the default value of the flag.
      help: str, the help message.
      flag_values: :class:`FlagValues`, the FlagValues instance with which the
        flag will be registered. This should almost never need to be overridden.
      module_name: str, the name of the Python module declaring this flag. If not
        provided, it will be computed using the stack trace of this call.
      required: bool, is this a required flag. This must be used as a keyword
        argument.
      **args: dict, the extra keyword args that are passed to ``Flag.__init__``.

    Returns:
      a handle to defined flag."""
def DEFINE_float(name, default, help, lower_bound=None, upper_bound=None, flag_values=..., required=False, **args):
    """Registers a flag whose value must be a float.

    If ``lower_bound`` or ``upper_bound`` are set, then this flag must be
    within the given range.

    Args:
      name: str, the flag name.
      default: float|str|None, the default value of the flag.
      help: str, the help message.
      lower_bound: float, min value of the flag.
      upper_bound: float, max value of the flag.
      flag_values: :class:`FlagValues`, the FlagValues instance with which the
        flag will be registered. This should almost never need to be overridden.
      required: bool, is this a required flag. This must be used as a keyword
        argument.
      **args: dict, the extra keyword args that are passed to :func:`DEFINE`.

    Returns:
      a handle to defined flag."""
def DEFINE_integer(name, default, help, lower_bound=None, upper_bound=None, flag_values=..., required=False, **args):
    """Registers a flag whose value must be an integer.

    If ``lower_bound``, or ``upper_bound`` are set, then this flag must be
    within the given range.

    Args:
      name: str, the flag name.
      default: int|str|None, the default value of the flag.
      help: str, the help message.
      lower_bound: int, min value of the flag.
      upper_bound: int, max value of the flag.
      flag_values: :class:`FlagValues`, the FlagValues instance with which the
        flag will be registered. This should almost never need to be overridden.
      required: bool, is this a required flag. This must be used as a keyword
        argument.
      **args: dict, the extra keyword args that are passed to :func:`DEFINE`.

    Returns:
      a handle to defined flag."""
def DEFINE_string(name, default, help, flag_values=..., required=False, **args):
    """Registers a flag whose value can be any string."""
def FLAGS(*args, **kwargs):
    """Registry of :class:`~absl.flags.Flag` objects.

    A :class:`FlagValues` can then scan command line arguments, passing flag
    arguments through to the 'Flag' objects that it owns.  It also
    provides easy access to the flag values.  Typically only one
    :class:`FlagValues` object is needed by an application:
    :const:`FLAGS`.

    This class is heavily overloaded:

    :class:`Flag` objects are registered via ``__setitem__``::

         FLAGS['longname'] = x   # register a new flag

    The ``.value`` attribute of the registered :class:`~absl.flags.Flag` objects
    can be accessed as attributes of this :class:`FlagValues` object, through
    ``__getattr__``.  Both the long and short name of the original
    :class:`~absl.flags.Flag` objects can be used to access its value::

         FLAGS.longname  # parsed flag value
         FLAGS.x  # parsed flag value (short name)

    Command line arguments are scanned and passed to the registered
    :class:`~absl.flags.Flag` objects through the ``__call__`` method.  Unparsed
    arguments, including ``argv[0]`` (e.g. the program name) are returned::

         argv = FLAGS(sys.argv)  # scan command line arguments

    The original registered :class:`~absl.flags.Flag` objects can be retrieved
    through the use of the dictionary-like operator, ``__getitem__``::

         x = FLAGS['longname']   # access the registered Flag object

    The ``str()`` operator of a :class:`absl.flags.FlagValues` object provides
    help for all of the registered :class:`~absl.flags.Flag` objects."""
