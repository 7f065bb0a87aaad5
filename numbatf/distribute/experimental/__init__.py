"""tf.distribute.experimental"""

from numbatf.distribute.contexts import ValueContext
from numbatf.distribute.strategies import (
    CentralStorageStrategy,
    CommunicationImplementation,
    CommunicationOptions,
    MultiWorkerMirroredStrategy,
)

CollectiveCommunication = CommunicationImplementation
