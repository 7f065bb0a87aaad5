"""The paths under tensorflow.contrib.learn.datasets, which standin/paths.txt lists."""

from numbatf.standin.views import mount

mount(__name__)
