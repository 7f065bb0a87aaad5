# Written by `python -m tools.stubs`.
"""tf.train"""
from numbatf._made import train as _in_train
from numbatf.checkpoints.managers import CheckpointManager as CheckpointManager
from numbatf.checkpoints.objects import Checkpoint as Checkpoint
from numbatf.checkpoints.objects import CheckpointOptions as CheckpointOptions
from numbatf.checkpoints.readers import NewCheckpointReader as NewCheckpointReader
from numbatf.checkpoints.readers import list_variables as list_variables
from numbatf.checkpoints.readers import load_checkpoint as load_checkpoint
from numbatf.checkpoints.readers import load_variable as load_variable
from numbatf.checkpoints.saver import Saver as Saver
from numbatf.checkpoints.saver import export_meta_graph as export_meta_graph
from numbatf.checkpoints.saver import import_meta_graph as import_meta_graph
from numbatf.checkpoints.starting import init_from_checkpoint as init_from_checkpoint
from numbatf.checkpoints.starting import warm_start as warm_start
from numbatf.checkpoints.state import checkpoint_exists as checkpoint_exists
from numbatf.checkpoints.state import checkpoints_iterator as checkpoints_iterator
from numbatf.checkpoints.state import generate_checkpoint_state_proto as generate_checkpoint_state_proto
from numbatf.checkpoints.state import get_checkpoint_mtimes as get_checkpoint_mtimes
from numbatf.checkpoints.state import get_checkpoint_state as get_checkpoint_state
from numbatf.checkpoints.state import latest_checkpoint as latest_checkpoint
from numbatf.checkpoints.state import remove_checkpoint as remove_checkpoint
from numbatf.checkpoints.state import update_checkpoint_state as update_checkpoint_state
from numbatf.cluster.server import Server as Server
from numbatf.cluster.specs import ClusterSpec as ClusterSpec
from numbatf.cluster.specs import replica_device_setter as replica_device_setter
from numbatf.formats.events import summary_iterator as summary_iterator
from numbatf.formats.graph_files import write_graph as write_graph
from numbatf.parsing.contents import match_filenames_once as match_filenames_once
from numbatf.pipelines.batching import batch as batch
from numbatf.pipelines.batching import batch_join as batch_join
from numbatf.pipelines.batching import maybe_batch as maybe_batch
from numbatf.pipelines.batching import maybe_batch_join as maybe_batch_join
from numbatf.pipelines.batching import maybe_shuffle_batch as maybe_shuffle_batch
from numbatf.pipelines.batching import maybe_shuffle_batch_join as maybe_shuffle_batch_join
from numbatf.pipelines.batching import shuffle_batch as shuffle_batch
from numbatf.pipelines.batching import shuffle_batch_join as shuffle_batch_join
from numbatf.pipelines.producers import input_producer as input_producer
from numbatf.pipelines.producers import limit_epochs as limit_epochs
from numbatf.pipelines.producers import range_input_producer as range_input_producer
from numbatf.pipelines.producers import slice_input_producer as slice_input_producer
from numbatf.pipelines.producers import string_input_producer as string_input_producer
from numbatf.pipelines.runners import QueueRunner as QueueRunner
from numbatf.pipelines.runners import add_queue_runner as add_queue_runner
from numbatf.summary.writers import FileWriter as _SummaryWriter
from numbatf.supervision.coordinator import Coordinator as Coordinator
from numbatf.supervision.coordinator import LooperThread as LooperThread
from numbatf.supervision.coordinator import start_queue_runners as start_queue_runners
from numbatf.supervision.hooks import SecondOrStepTimer as SecondOrStepTimer
from numbatf.supervision.hooks import SessionRunArgs as SessionRunArgs
from numbatf.supervision.hooks import SessionRunContext as SessionRunContext
from numbatf.supervision.hooks import SessionRunHook as SessionRunHook
from numbatf.supervision.hooks import SessionRunValues as SessionRunValues
from numbatf.supervision.monitored import MonitoredSession as MonitoredSession
from numbatf.supervision.monitored import MonitoredTrainingSession as MonitoredTrainingSession
from numbatf.supervision.monitored import SingularMonitoredSession as SingularMonitoredSession
from numbatf.supervision.preparing import ChiefSessionCreator as ChiefSessionCreator
from numbatf.supervision.preparing import Scaffold as Scaffold
from numbatf.supervision.preparing import SessionCreator as SessionCreator
from numbatf.supervision.preparing import SessionManager as SessionManager
from numbatf.supervision.preparing import WorkerSessionCreator as WorkerSessionCreator
from numbatf.supervision.profiling import ProfilerHook as ProfilerHook
from numbatf.supervision.recording import CheckpointSaverHook as CheckpointSaverHook
from numbatf.supervision.recording import CheckpointSaverListener as CheckpointSaverListener
from numbatf.supervision.recording import StepCounterHook as StepCounterHook
from numbatf.supervision.recording import SummarySaverHook as SummarySaverHook
from numbatf.supervision.supervisor import Supervisor as Supervisor
from numbatf.supervision.supervisor import basic_train_loop as basic_train_loop
from numbatf.supervision.synchronous import SyncReplicasOptimizer as SyncReplicasOptimizer
from numbatf.supervision.watching import FeedFnHook as FeedFnHook
from numbatf.supervision.watching import FinalOpsHook as FinalOpsHook
from numbatf.supervision.watching import GlobalStepWaiterHook as GlobalStepWaiterHook
from numbatf.supervision.watching import LoggingTensorHook as LoggingTensorHook
from numbatf.supervision.watching import NanLossDuringTrainingError as NanLossDuringTrainingError
from numbatf.supervision.watching import NanTensorHook as NanTensorHook
from numbatf.supervision.watching import StopAtStepHook as StopAtStepHook
from numbatf.train import queue_runner as queue_runner
from numbatf.train.adaptive import AdadeltaOptimizer as AdadeltaOptimizer
from numbatf.train.adaptive import AdagradDAOptimizer as AdagradDAOptimizer
from numbatf.train.adaptive import AdagradOptimizer as AdagradOptimizer
from numbatf.train.adaptive import FtrlOptimizer as FtrlOptimizer
from numbatf.train.adaptive import ProximalAdagradOptimizer as ProximalAdagradOptimizer
from numbatf.train.adaptive import ProximalGradientDescentOptimizer as ProximalGradientDescentOptimizer
from numbatf.train.adaptive import RMSPropOptimizer as RMSPropOptimizer
from numbatf.train.averages import ExponentialMovingAverage as ExponentialMovingAverage
from numbatf.train.optimizer import Optimizer as Optimizer
from numbatf.train.optimizers import AdamOptimizer as AdamOptimizer
from numbatf.train.optimizers import GradientDescentOptimizer as GradientDescentOptimizer
from numbatf.train.optimizers import MomentumOptimizer as MomentumOptimizer
from numbatf.train.steps import assert_global_step as assert_global_step
from numbatf.train.steps import create_global_step as create_global_step
from numbatf.train.steps import get_global_step as get_global_step
from numbatf.train.steps import get_or_create_global_step as get_or_create_global_step
from numbatf.train.steps import global_step as global_step
BytesList = _in_train.BytesList
ClusterDef = _in_train.ClusterDef
Example = _in_train.Example
Feature = _in_train.Feature
FeatureList = _in_train.FeatureList
FeatureLists = _in_train.FeatureLists
Features = _in_train.Features
FloatList = _in_train.FloatList
Int64List = _in_train.Int64List
JobDef = _in_train.JobDef
SaverDef = _in_train.SaverDef
SequenceExample = _in_train.SequenceExample
ServerDef = _in_train.ServerDef
SummaryWriter = _SummaryWriter
cosine_decay = _in_train.cosine_decay
cosine_decay_restarts = _in_train.cosine_decay_restarts
exponential_decay = _in_train.exponential_decay
inverse_time_decay = _in_train.inverse_time_decay
linear_cosine_decay = _in_train.linear_cosine_decay
natural_exp_decay = _in_train.natural_exp_decay
noisy_linear_cosine_decay = _in_train.noisy_linear_cosine_decay
piecewise_constant = _in_train.piecewise_constant
piecewise_constant_decay = _in_train.piecewise_constant
polynomial_decay = _in_train.polynomial_decay
