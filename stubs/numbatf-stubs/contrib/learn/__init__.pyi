# Written by `python -m tools.stubs`.
"""tf.contrib.learn"""
from numbatf.contrib.learn import canned as canned
from numbatf.contrib.learn import models as models
from numbatf.contrib.learn import modes as modes
from numbatf.contrib.learn import preprocessing as preprocessing
from numbatf.contrib.learn.canned import DNNClassifier as DNNClassifier
from numbatf.contrib.learn.canned import DNNRegressor as DNNRegressor
from numbatf.contrib.learn.canned import LinearClassifier as LinearClassifier
from numbatf.contrib.learn.canned import LinearRegressor as LinearRegressor
from numbatf.contrib.learn.models import Estimator as Estimator
from numbatf.contrib.learn.models import MetricSpec as MetricSpec
from numbatf.contrib.learn.models import ModelFnOps as ModelFnOps
from numbatf.contrib.learn.models import RunConfig as RunConfig
from numbatf.contrib.learn.models import SKCompat as SKCompat
from numbatf.contrib.learn.models import infer_real_valued_columns_from_input as infer_real_valued_columns_from_input
from numbatf.contrib.learn.models import infer_real_valued_columns_from_input_fn as infer_real_valued_columns_from_input_fn
from numbatf.contrib.learn.modes import ModeKeys as ModeKeys
