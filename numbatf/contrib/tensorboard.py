"""The paths under tensorflow.contrib.tensorboard, which standin/paths.txt lists."""

from numbatf.standin.views import mount

mount(__name__)
