# Written by `python -m tools.stubs`.
from numbatf.estimator.canned import BaselineClassifier as _type_BaselineClassifier
from numbatf.estimator.canned import BaselineRegressor as _type_BaselineRegressor
from numbatf.estimator.canned import DNNClassifier as _type_DNNClassifier
from numbatf.estimator.canned import DNNLinearCombinedClassifier as _type_DNNLinearCombinedClassifier
from numbatf.estimator.canned import DNNLinearCombinedRegressor as _type_DNNLinearCombinedRegressor
from numbatf.estimator.canned import DNNRegressor as _type_DNNRegressor
from numbatf.estimator.canned import LinearClassifier as _type_LinearClassifier
from numbatf.estimator.canned import LinearRegressor as _type_LinearRegressor
class BaselineClassifier(_type_BaselineClassifier):
    """Predicts how common each class is, whatever the features."""
    def __init__(self, model_dir=None, n_classes=2, weight_column=None, label_vocabulary=None, optimizer='Ftrl', config=None, loss_reduction='weighted_sum'): ...
class BaselineRegressor(_type_BaselineRegressor):
    """Predicts the labels' mean, whatever the features."""
    def __init__(self, model_dir=None, label_dimension=1, weight_column=None, optimizer='Ftrl', config=None, loss_reduction='weighted_sum'): ...
class DNNClassifier(_type_DNNClassifier):
    """A dense network that classifies."""
    def __init__(self, hidden_units, feature_columns, model_dir=None, n_classes=2, weight_column=None, label_vocabulary=None, optimizer='Adagrad', activation_fn=..., dropout=None, input_layer_partitioner=None, config=None, warm_start_from=None, loss_reduction='weighted_sum', batch_norm=False): ...
class DNNLinearCombinedClassifier(_type_DNNLinearCombinedClassifier):
    """The sum of a wide linear model and a deep network, which classifies."""
    def __init__(self, model_dir=None, linear_feature_columns=None, linear_optimizer='Ftrl', dnn_feature_columns=None, dnn_optimizer='Adagrad', dnn_hidden_units=None, dnn_activation_fn=..., dnn_dropout=None, n_classes=2, weight_column=None, label_vocabulary=None, input_layer_partitioner=None, config=None, warm_start_from=None, loss_reduction='weighted_sum', batch_norm=False, linear_sparse_combiner='sum'): ...
class DNNLinearCombinedRegressor(_type_DNNLinearCombinedRegressor):
    """The sum of a wide linear model and a deep network, which predicts numbers."""
    def __init__(self, model_dir=None, linear_feature_columns=None, linear_optimizer='Ftrl', dnn_feature_columns=None, dnn_optimizer='Adagrad', dnn_hidden_units=None, dnn_activation_fn=..., dnn_dropout=None, label_dimension=1, weight_column=None, input_layer_partitioner=None, config=None, warm_start_from=None, loss_reduction='weighted_sum', batch_norm=False, linear_sparse_combiner='sum'): ...
class DNNRegressor(_type_DNNRegressor):
    """A dense network that predicts numbers."""
    def __init__(self, hidden_units, feature_columns, model_dir=None, label_dimension=1, weight_column=None, optimizer='Adagrad', activation_fn=..., dropout=None, input_layer_partitioner=None, config=None, warm_start_from=None, loss_reduction='weighted_sum', batch_norm=False): ...
class LinearClassifier(_type_LinearClassifier):
    """Logistic or softmax regression on feature columns."""
    def __init__(self, feature_columns, model_dir=None, n_classes=2, weight_column=None, label_vocabulary=None, optimizer='Ftrl', config=None, partitioner=None, warm_start_from=None, loss_reduction='weighted_sum', sparse_combiner='sum'): ...
class LinearRegressor(_type_LinearRegressor):
    """Linear regression on feature columns."""
    def __init__(self, feature_columns, model_dir=None, label_dimension=1, weight_column=None, optimizer='Ftrl', config=None, partitioner=None, warm_start_from=None, loss_reduction='weighted_sum', sparse_combiner='sum'): ...
