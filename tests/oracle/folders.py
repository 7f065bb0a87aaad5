"""For cases that need files."""

import functools
import os
import tempfile


def in_folder(function):
    """Makes a program run in an empty working folder."""

    @functools.wraps(function)
    def run(tf):
        outer = os.getcwd()
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                return function(tf)
            finally:
                os.chdir(outer)

    return run
