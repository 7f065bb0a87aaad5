"""The paths under tensorflow.contrib.framework.python, which standin/paths.txt lists."""

from numbatf.standin.views import mount

mount(__name__)
