# Written by `python -m tools.stubs`.
"""tf.distribute.experimental"""
from numbatf.distribute.contexts import ValueContext as ValueContext
from numbatf.distribute.strategies import CentralStorageStrategy as CentralStorageStrategy
from numbatf.distribute.strategies import CommunicationImplementation as CommunicationImplementation
from numbatf.distribute.strategies import CommunicationImplementation as _CollectiveCommunication
from numbatf.distribute.strategies import CommunicationOptions as CommunicationOptions
from numbatf.distribute.strategies import MultiWorkerMirroredStrategy as MultiWorkerMirroredStrategy
CollectiveCommunication = _CollectiveCommunication
