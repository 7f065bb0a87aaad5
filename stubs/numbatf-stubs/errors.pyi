# Written by `python -m tools.stubs`.
"""tf.errors"""
from builtins import int as _type_int
from numbatf.graph.errors import AbortedError as AbortedError
from numbatf.graph.errors import AlreadyExistsError as AlreadyExistsError
from numbatf.graph.errors import CancelledError as CancelledError
from numbatf.graph.errors import DataLossError as DataLossError
from numbatf.graph.errors import DeadlineExceededError as DeadlineExceededError
from numbatf.graph.errors import FailedPreconditionError as FailedPreconditionError
from numbatf.graph.errors import InternalError as InternalError
from numbatf.graph.errors import InvalidArgumentError as InvalidArgumentError
from numbatf.graph.errors import NotFoundError as NotFoundError
from numbatf.graph.errors import OpError as OpError
from numbatf.graph.errors import OperatorNotAllowedInGraphError as OperatorNotAllowedInGraphError
from numbatf.graph.errors import OutOfRangeError as OutOfRangeError
from numbatf.graph.errors import PermissionDeniedError as PermissionDeniedError
from numbatf.graph.errors import ResourceExhaustedError as ResourceExhaustedError
from numbatf.graph.errors import UnauthenticatedError as UnauthenticatedError
from numbatf.graph.errors import UnavailableError as UnavailableError
from numbatf.graph.errors import UnimplementedError as UnimplementedError
from numbatf.graph.errors import UnknownError as UnknownError
from numbatf.graph.errors import error_code_from_exception_type as error_code_from_exception_type
from numbatf.graph.errors import exception_type_from_error_code as exception_type_from_error_code
from numbatf.graph.errors import for_caller as for_caller
ABORTED: _type_int
ALREADY_EXISTS: _type_int
CANCELLED: _type_int
DATA_LOSS: _type_int
DEADLINE_EXCEEDED: _type_int
FAILED_PRECONDITION: _type_int
INTERNAL: _type_int
INVALID_ARGUMENT: _type_int
NOT_FOUND: _type_int
OK: _type_int
OUT_OF_RANGE: _type_int
PERMISSION_DENIED: _type_int
RESOURCE_EXHAUSTED: _type_int
UNAUTHENTICATED: _type_int
UNAVAILABLE: _type_int
UNIMPLEMENTED: _type_int
UNKNOWN: _type_int
