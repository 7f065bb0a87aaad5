"""tf.summary"""

from numbatf.formats.messages import (
    Event,
    SessionLog,
    Summary,
    SummaryDescription,
    TaggedRunMetadata,
)
from numbatf.summary.functions import *
from numbatf.summary.writers import FileWriter, FileWriterCache
