# Written by `python -m tools.stubs`.
"""tf.compat.v2.estimator, as it was up to TensorFlow 2.15."""
from numbatf._made import compat_v2_estimator as _in_compat_v2_estimator
from numbatf.estimator import experimental as experimental
from numbatf.estimator import export as export
from numbatf.estimator import inputs as inputs
from numbatf.estimator.canned import BaselineEstimator as BaselineEstimator
from numbatf.estimator.canned import DNNEstimator as DNNEstimator
from numbatf.estimator.canned import DNNLinearCombinedEstimator as DNNLinearCombinedEstimator
from numbatf.estimator.canned import LinearEstimator as LinearEstimator
from numbatf.estimator.config import RunConfig as RunConfig
from numbatf.estimator.estimator import Estimator as Estimator
from numbatf.estimator.exporters import BestExporter as BestExporter
from numbatf.estimator.exporters import Exporter as Exporter
from numbatf.estimator.exporters import FinalExporter as FinalExporter
from numbatf.estimator.exporters import LatestExporter as LatestExporter
from numbatf.estimator.extending import add_metrics as add_metrics
from numbatf.estimator.extending import classifier_parse_example_spec as classifier_parse_example_spec
from numbatf.estimator.extending import regressor_parse_example_spec as regressor_parse_example_spec
from numbatf.estimator.heads import BinaryClassHead as BinaryClassHead
from numbatf.estimator.heads import Head as Head
from numbatf.estimator.heads import MultiClassHead as MultiClassHead
from numbatf.estimator.heads import MultiLabelHead as MultiLabelHead
from numbatf.estimator.heads import RegressionHead as RegressionHead
from numbatf.estimator.specs import EstimatorSpec as EstimatorSpec
from numbatf.estimator.specs import ModeKeys as ModeKeys
from numbatf.estimator.specs import WarmStartSettings as WarmStartSettings
from numbatf.estimator.training import EvalSpec as EvalSpec
from numbatf.estimator.training import TrainSpec as TrainSpec
from numbatf.estimator.training import train_and_evaluate as train_and_evaluate
from numbatf.supervision.hooks import SecondOrStepTimer as SecondOrStepTimer
from numbatf.supervision.hooks import SessionRunArgs as SessionRunArgs
from numbatf.supervision.hooks import SessionRunContext as SessionRunContext
from numbatf.supervision.hooks import SessionRunHook as SessionRunHook
from numbatf.supervision.hooks import SessionRunValues as SessionRunValues
from numbatf.supervision.profiling import ProfilerHook as ProfilerHook
from numbatf.supervision.recording import CheckpointSaverHook as CheckpointSaverHook
from numbatf.supervision.recording import CheckpointSaverListener as CheckpointSaverListener
from numbatf.supervision.recording import StepCounterHook as StepCounterHook
from numbatf.supervision.recording import SummarySaverHook as SummarySaverHook
from numbatf.supervision.watching import FeedFnHook as FeedFnHook
from numbatf.supervision.watching import FinalOpsHook as FinalOpsHook
from numbatf.supervision.watching import GlobalStepWaiterHook as GlobalStepWaiterHook
from numbatf.supervision.watching import LoggingTensorHook as LoggingTensorHook
from numbatf.supervision.watching import NanLossDuringTrainingError as NanLossDuringTrainingError
from numbatf.supervision.watching import NanTensorHook as NanTensorHook
from numbatf.supervision.watching import StopAtStepHook as StopAtStepHook
BaselineClassifier = _in_compat_v2_estimator.BaselineClassifier
BaselineRegressor = _in_compat_v2_estimator.BaselineRegressor
DNNClassifier = _in_compat_v2_estimator.DNNClassifier
DNNLinearCombinedClassifier = _in_compat_v2_estimator.DNNLinearCombinedClassifier
DNNLinearCombinedRegressor = _in_compat_v2_estimator.DNNLinearCombinedRegressor
DNNRegressor = _in_compat_v2_estimator.DNNRegressor
LinearClassifier = _in_compat_v2_estimator.LinearClassifier
LinearRegressor = _in_compat_v2_estimator.LinearRegressor
