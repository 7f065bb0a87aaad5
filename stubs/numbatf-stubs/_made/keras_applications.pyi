# Written by `python -m tools.stubs`.
def DenseNet121(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def DenseNet169(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def DenseNet201(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def EfficientNetB0(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def EfficientNetB1(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def EfficientNetB2(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def EfficientNetB3(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def EfficientNetB4(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def EfficientNetB5(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def EfficientNetB6(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def EfficientNetB7(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def InceptionV3(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def ResNet101(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def ResNet101V2(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def ResNet152(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def ResNet152V2(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def ResNet50(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def ResNet50V2(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def VGG16(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def VGG19(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
def Xception(include_top=True, weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000, classifier_activation='softmax', **kwargs):
    """The model, with "imagenet" weights, those in a file, or for None random ones.

    Without its top it gives feature maps, or with `pooling` their "avg" or "max"."""
