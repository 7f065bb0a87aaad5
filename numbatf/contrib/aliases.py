"""The deep import paths of TensorFlow's source tree, which programs use for contrib's modules."""

import importlib
import pkgutil
import sys
from types import ModuleType


def alias(path: str, package: ModuleType, **renamed: ModuleType) -> ModuleType:
    """Lets `import path` give `package`, and `import path.name` its modules and the `renamed`.

    Each is entered by hand, as Python would otherwise load a second copy under the new name.
    """
    names = [item.name for item in pkgutil.iter_modules(package.__path__) if item.name != "python"]
    children = {name: importlib.import_module(f"{package.__name__}.{name}") for name in names}
    sys.modules[path] = package
    sys.modules.update({f"{path}.{name}": child for name, child in (children | renamed).items()})
    return package
