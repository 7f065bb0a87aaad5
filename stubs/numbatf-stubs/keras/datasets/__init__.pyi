# Written by `python -m tools.stubs`.
"""tf.keras.datasets"""
from numbatf.keras.datasets import boston_housing as boston_housing
from numbatf.keras.datasets import cifar10 as cifar10
from numbatf.keras.datasets import cifar100 as cifar100
from numbatf.keras.datasets import fashion_mnist as fashion_mnist
from numbatf.keras.datasets import imdb as imdb
from numbatf.keras.datasets import mnist as mnist
from numbatf.keras.datasets import reuters as reuters
