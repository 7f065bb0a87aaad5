# Written by `python -m tools.stubs`.
"""tf.estimator.export"""
from numbatf.estimator.serving import ClassificationOutput as ClassificationOutput
from numbatf.estimator.serving import ExportOutput as ExportOutput
from numbatf.estimator.serving import PredictOutput as PredictOutput
from numbatf.estimator.serving import RegressionOutput as RegressionOutput
from numbatf.estimator.serving import ServingInputReceiver as ServingInputReceiver
from numbatf.estimator.serving import TensorServingInputReceiver as TensorServingInputReceiver
from numbatf.estimator.serving import build_parsing_serving_input_receiver_fn as build_parsing_serving_input_receiver_fn
from numbatf.estimator.serving import build_raw_serving_input_receiver_fn as build_raw_serving_input_receiver_fn
