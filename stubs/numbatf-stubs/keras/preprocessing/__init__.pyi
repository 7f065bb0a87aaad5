# Written by `python -m tools.stubs`.
"""tf.keras.preprocessing"""
from numbatf.keras.preprocessing import image as image
from numbatf.keras.preprocessing import sequence as sequence
from numbatf.keras.preprocessing import text as text
from numbatf.keras.utils.sources import image_dataset_from_directory as image_dataset_from_directory
from numbatf.keras.utils.sources import text_dataset_from_directory as text_dataset_from_directory
from numbatf.keras.utils.sources import timeseries_dataset_from_array as timeseries_dataset_from_array
