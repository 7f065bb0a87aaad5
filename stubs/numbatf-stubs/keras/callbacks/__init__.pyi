# Written by `python -m tools.stubs`.
"""tf.keras.callbacks"""
from numbatf.keras.callbacks.base import BaseLogger as BaseLogger
from numbatf.keras.callbacks.base import Callback as Callback
from numbatf.keras.callbacks.base import CallbackList as CallbackList
from numbatf.keras.callbacks.base import History as History
from numbatf.keras.callbacks.base import LambdaCallback as LambdaCallback
from numbatf.keras.callbacks.base import ProgbarLogger as ProgbarLogger
from numbatf.keras.callbacks.recording import CSVLogger as CSVLogger
from numbatf.keras.callbacks.recording import TensorBoard as TensorBoard
from numbatf.keras.callbacks.steering import EarlyStopping as EarlyStopping
from numbatf.keras.callbacks.steering import LearningRateScheduler as LearningRateScheduler
from numbatf.keras.callbacks.steering import ReduceLROnPlateau as ReduceLROnPlateau
from numbatf.keras.callbacks.steering import TerminateOnNaN as TerminateOnNaN
from numbatf.keras.callbacks.storing import BackupAndRestore as BackupAndRestore
from numbatf.keras.callbacks.storing import ModelCheckpoint as ModelCheckpoint
