# Written by `python -m tools.stubs`.
def Abs(*, x, name=None):
    """The op Abs, with no conversions but those of its record."""
def AccumulateNV2(*, inputs, shape, name=None):
    """The op AccumulateNV2, with no conversions but those of its record."""
def Acos(*, x, name=None):
    """The op Acos, with no conversions but those of its record."""
def Acosh(*, x, name=None):
    """The op Acosh, with no conversions but those of its record."""
def Add(*, x, y, name=None):
    """The op Add, with no conversions but those of its record."""
def AddN(*, inputs, name=None):
    """The op AddN, with no conversions but those of its record."""
def AddV2(*, x, y, name=None):
    """The op AddV2, with no conversions but those of its record."""
def AdjustContrastv2(*, images, contrast_factor, name=None):
    """The op AdjustContrastv2, with no conversions but those of its record."""
def AdjustHue(*, images, delta, name=None):
    """The op AdjustHue, with no conversions but those of its record."""
def AdjustSaturation(*, images, scale, name=None):
    """The op AdjustSaturation, with no conversions but those of its record."""
def All(*, input, axis, keep_dims=False, name=None):
    """The op All, with no conversions but those of its record."""
def AllCandidateSampler(*, true_classes, num_true, num_sampled, unique, seed=0, seed2=0, name=None):
    """The op AllCandidateSampler, with no conversions but those of its record."""
def Angle(*, input, Tout=..., name=None):
    """The op Angle, with no conversions but those of its record."""
def Any(*, input, axis, keep_dims=False, name=None):
    """The op Any, with no conversions but those of its record."""
def ApplyAdaMax(*, var, m, v, beta1_power, lr, beta1, beta2, epsilon, grad, use_locking=False, name=None):
    """The op ApplyAdaMax, with no conversions but those of its record."""
def ApplyAdadelta(*, var, accum, accum_update, lr, rho, epsilon, grad, use_locking=False, name=None):
    """The op ApplyAdadelta, with no conversions but those of its record."""
def ApplyAdagrad(*, var, accum, lr, grad, use_locking=False, update_slots=True, name=None):
    """The op ApplyAdagrad, with no conversions but those of its record."""
def ApplyAdagradDA(*, var, gradient_accumulator, gradient_squared_accumulator, grad, lr, l1, l2, global_step, use_locking=False, name=None):
    """The op ApplyAdagradDA, with no conversions but those of its record."""
def ApplyAdam(*, var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad, use_locking=False, use_nesterov=False, name=None):
    """The op ApplyAdam, with no conversions but those of its record."""
def ApplyAdamWithAmsgrad(*, var, m, v, vhat, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad, use_locking=False, name=None):
    """The op ApplyAdamWithAmsgrad, with no conversions but those of its record."""
def ApplyCenteredRMSProp(*, var, mg, ms, mom, lr, rho, momentum, epsilon, grad, use_locking=False, name=None):
    """The op ApplyCenteredRMSProp, with no conversions but those of its record."""
def ApplyFtrl(*, var, accum, linear, grad, lr, l1, l2, lr_power, use_locking=False, name=None):
    """The op ApplyFtrl, with no conversions but those of its record."""
def ApplyFtrlV2(*, var, accum, linear, grad, lr, l1, l2, l2_shrinkage, lr_power, use_locking=False, name=None):
    """The op ApplyFtrlV2, with no conversions but those of its record."""
def ApplyGradientDescent(*, var, alpha, delta, use_locking=False, name=None):
    """The op ApplyGradientDescent, with no conversions but those of its record."""
def ApplyKerasAdagrad(*, var, accum, lr, epsilon, grad, use_locking=False, inside=False, name=None):
    """The op ApplyKerasAdagrad, with no conversions but those of its record."""
def ApplyKerasCenteredRMSProp(*, var, mg, ms, lr, rho, epsilon, grad, use_locking=False, inside=False, name=None):
    """The op ApplyKerasCenteredRMSProp, with no conversions but those of its record."""
def ApplyKerasMomentum(*, var, accum, lr, grad, momentum, use_locking=False, use_nesterov=False, name=None):
    """The op ApplyKerasMomentum, with no conversions but those of its record."""
def ApplyKerasRMSProp(*, var, ms, lr, rho, epsilon, grad, use_locking=False, inside=False, name=None):
    """The op ApplyKerasRMSProp, with no conversions but those of its record."""
def ApplyLion(*, var, m, lr, beta1, beta2, grad, use_locking=False, name=None):
    """The op ApplyLion, with no conversions but those of its record."""
def ApplyMomentum(*, var, accum, lr, grad, momentum, use_locking=False, use_nesterov=False, name=None):
    """The op ApplyMomentum, with no conversions but those of its record."""
def ApplyNadam(*, var, m, v, m_share, grad_share, beta2_power, beta1, beta2, epsilon, grad, use_locking=False, lazy=False, name=None):
    """The op ApplyNadam, with no conversions but those of its record."""
def ApplyProximalAdagrad(*, var, accum, lr, l1, l2, grad, use_locking=False, name=None):
    """The op ApplyProximalAdagrad, with no conversions but those of its record."""
def ApplyProximalGradientDescent(*, var, alpha, l1, l2, delta, use_locking=False, name=None):
    """The op ApplyProximalGradientDescent, with no conversions but those of its record."""
def ApplyRMSProp(*, var, ms, mom, lr, rho, momentum, epsilon, grad, use_locking=False, name=None):
    """The op ApplyRMSProp, with no conversions but those of its record."""
def ArgMax(*, input, dimension, output_type=..., name=None):
    """The op ArgMax, with no conversions but those of its record."""
def ArgMin(*, input, dimension, output_type=..., name=None):
    """The op ArgMin, with no conversions but those of its record."""
def AsString(*, input, precision=-1, scientific=False, shortest=False, width=-1, fill='', name=None):
    """The op AsString, with no conversions but those of its record."""
def Asin(*, x, name=None):
    """The op Asin, with no conversions but those of its record."""
def Asinh(*, x, name=None):
    """The op Asinh, with no conversions but those of its record."""
def Assert(*, condition, data, summarize=3, name=None):
    """The op Assert, with no conversions but those of its record."""
def Assign(*, ref, value, validate_shape=True, use_locking=True, name=None):
    """The op Assign, with no conversions but those of its record."""
def AssignAdd(*, ref, value, use_locking=False, name=None):
    """The op AssignAdd, with no conversions but those of its record."""
def AssignSub(*, ref, value, use_locking=False, name=None):
    """The op AssignSub, with no conversions but those of its record."""
def Atan(*, x, name=None):
    """The op Atan, with no conversions but those of its record."""
def Atan2(*, y, x, name=None):
    """The op Atan2, with no conversions but those of its record."""
def Atanh(*, x, name=None):
    """The op Atanh, with no conversions but those of its record."""
def AudioSummaryV2(*, tag, tensor, sample_rate, max_outputs=3, name=None):
    """The op AudioSummaryV2, with no conversions but those of its record."""
def AvgPool(*, value, ksize, strides, padding, data_format='NHWC', name=None):
    """The op AvgPool, with no conversions but those of its record."""
def AvgPool3D(*, input, ksize, strides, padding, data_format='NDHWC', name=None):
    """The op AvgPool3D, with no conversions but those of its record."""
def AvgPool3DGrad(*, orig_input_shape, grad, ksize, strides, padding, data_format='NDHWC', name=None):
    """The op AvgPool3DGrad, with no conversions but those of its record."""
def AvgPoolGrad(*, orig_input_shape, grad, ksize, strides, padding, data_format='NHWC', name=None):
    """The op AvgPoolGrad, with no conversions but those of its record."""
def BatchMatMul(*, x, y, adj_x=False, adj_y=False, name=None):
    """The op BatchMatMul, with no conversions but those of its record."""
def BatchMatMulV2(*, x, y, adj_x=False, adj_y=False, name=None):
    """The op BatchMatMulV2, with no conversions but those of its record."""
def BatchNormWithGlobalNormalization(*, t, m, v, beta, gamma, variance_epsilon, scale_after_normalization, name=None):
    """The op BatchNormWithGlobalNormalization, with no conversions but those of its record."""
def BatchToSpaceND(*, input, block_shape, crops, name=None):
    """The op BatchToSpaceND, with no conversions but those of its record."""
def BesselI0e(*, x, name=None):
    """The op BesselI0e, with no conversions but those of its record."""
def BesselI1e(*, x, name=None):
    """The op BesselI1e, with no conversions but those of its record."""
def BesselJ0(*, x, name=None):
    """The op BesselJ0, with no conversions but those of its record."""
def BesselJ1(*, x, name=None):
    """The op BesselJ1, with no conversions but those of its record."""
def BesselK0(*, x, name=None):
    """The op BesselK0, with no conversions but those of its record."""
def BesselK0e(*, x, name=None):
    """The op BesselK0e, with no conversions but those of its record."""
def BesselK1(*, x, name=None):
    """The op BesselK1, with no conversions but those of its record."""
def BesselK1e(*, x, name=None):
    """The op BesselK1e, with no conversions but those of its record."""
def BesselY0(*, x, name=None):
    """The op BesselY0, with no conversions but those of its record."""
def BesselY1(*, x, name=None):
    """The op BesselY1, with no conversions but those of its record."""
def Betainc(*, a, b, x, name=None):
    """The op Betainc, with no conversions but those of its record."""
def BiasAdd(*, value, bias, data_format='NHWC', name=None):
    """The op BiasAdd, with no conversions but those of its record."""
def BiasAddGrad(*, out_backprop, data_format='NHWC', name=None):
    """The op BiasAddGrad, with no conversions but those of its record."""
def BiasAddV1(*, value, bias, name=None):
    """The op BiasAddV1, with no conversions but those of its record."""
def Bincount(*, arr, size, weights, name=None):
    """The op Bincount, with no conversions but those of its record."""
def Bitcast(*, input, type, name=None):
    """The op Bitcast, with no conversions but those of its record."""
def BitwiseAnd(*, x, y, name=None):
    """The op BitwiseAnd, with no conversions but those of its record."""
def BitwiseOr(*, x, y, name=None):
    """The op BitwiseOr, with no conversions but those of its record."""
def BitwiseXor(*, x, y, name=None):
    """The op BitwiseXor, with no conversions but those of its record."""
def BroadcastArgs(*, s0, s1, name=None):
    """The op BroadcastArgs, with no conversions but those of its record."""
def BroadcastGradientArgs(*, s0, s1, name=None):
    """The op BroadcastGradientArgs, with no conversions but those of its record."""
def BroadcastTo(*, input, shape, name=None):
    """The op BroadcastTo, with no conversions but those of its record."""
def CTCBeamSearchDecoder(*, inputs, sequence_length, beam_width, top_paths, merge_repeated=True, name=None):
    """The op CTCBeamSearchDecoder, with no conversions but those of its record."""
def CTCGreedyDecoder(*, inputs, sequence_length, merge_repeated=False, name=None):
    """The op CTCGreedyDecoder, with no conversions but those of its record."""
def CTCLoss(*, inputs, labels_indices, labels_values, sequence_length, preprocess_collapse_repeated=False, ctc_merge_repeated=True, ignore_longer_outputs_than_inputs=False, name=None):
    """The op CTCLoss, with no conversions but those of its record."""
def Cast(*, x, DstT, Truncate=False, name=None):
    """The op Cast, with no conversions but those of its record."""
def Ceil(*, x, name=None):
    """The op Ceil, with no conversions but those of its record."""
def CheckNumerics(*, tensor, message, name=None):
    """The op CheckNumerics, with no conversions but those of its record."""
def Cholesky(*, input, name=None):
    """The op Cholesky, with no conversions but those of its record."""
def CombinedNonMaxSuppression(*, boxes, scores, max_output_size_per_class, max_total_size, iou_threshold, score_threshold, pad_per_class=False, clip_boxes=True, name=None):
    """The op CombinedNonMaxSuppression, with no conversions but those of its record."""
def Complex(*, real, imag, Tout=..., name=None):
    """The op Complex, with no conversions but those of its record."""
def ComplexAbs(*, x, Tout=..., name=None):
    """The op ComplexAbs, with no conversions but those of its record."""
def ComputeAccidentalHits(*, true_classes, sampled_candidates, num_true, seed=0, seed2=0, name=None):
    """The op ComputeAccidentalHits, with no conversions but those of its record."""
def Concat(*, concat_dim, values, name=None):
    """The op Concat, with no conversions but those of its record."""
def ConcatOffset(*, concat_dim, shape, name=None):
    """The op ConcatOffset, with no conversions but those of its record."""
def ConcatV2(*, values, axis, name=None):
    """The op ConcatV2, with no conversions but those of its record."""
def Conj(*, input, name=None):
    """The op Conj, with no conversions but those of its record."""
def ConjugateTranspose(*, x, perm, name=None):
    """The op ConjugateTranspose, with no conversions but those of its record."""
def Const(*, value, dtype, name=None):
    """The op Const, with no conversions but those of its record."""
def Conv2D(*, input, filter, strides, padding, use_cudnn_on_gpu=True, explicit_paddings=..., data_format='NHWC', dilations=..., name=None):
    """The op Conv2D, with no conversions but those of its record."""
def Conv2DBackpropFilter(*, input, filter_sizes, out_backprop, strides, padding, use_cudnn_on_gpu=True, explicit_paddings=..., data_format='NHWC', dilations=..., name=None):
    """The op Conv2DBackpropFilter, with no conversions but those of its record."""
def Conv2DBackpropInput(*, input_sizes, filter, out_backprop, strides, padding, use_cudnn_on_gpu=True, explicit_paddings=..., data_format='NHWC', dilations=..., name=None):
    """The op Conv2DBackpropInput, with no conversions but those of its record."""
def Conv3D(*, input, filter, strides, padding, data_format='NDHWC', dilations=..., name=None):
    """The op Conv3D, with no conversions but those of its record."""
def Conv3DBackpropFilterV2(*, input, filter_sizes, out_backprop, strides, padding, data_format='NDHWC', dilations=..., name=None):
    """The op Conv3DBackpropFilterV2, with no conversions but those of its record."""
def Conv3DBackpropInputV2(*, input_sizes, filter, out_backprop, strides, padding, data_format='NDHWC', dilations=..., name=None):
    """The op Conv3DBackpropInputV2, with no conversions but those of its record."""
def Cos(*, x, name=None):
    """The op Cos, with no conversions but those of its record."""
def Cosh(*, x, name=None):
    """The op Cosh, with no conversions but those of its record."""
def CountUpTo(*, ref, limit, name=None):
    """The op CountUpTo, with no conversions but those of its record."""
def CropAndResize(*, image, boxes, box_ind, crop_size, method='bilinear', extrapolation_value=0.0, name=None):
    """The op CropAndResize, with no conversions but those of its record."""
def CropAndResizeGradBoxes(*, grads, image, boxes, box_ind, method='bilinear', name=None):
    """The op CropAndResizeGradBoxes, with no conversions but those of its record."""
def CropAndResizeGradImage(*, grads, boxes, box_ind, image_size, method='bilinear', T, name=None):
    """The op CropAndResizeGradImage, with no conversions but those of its record."""
def Cross(*, a, b, name=None):
    """The op Cross, with no conversions but those of its record."""
def Cumprod(*, x, axis, exclusive=False, reverse=False, name=None):
    """The op Cumprod, with no conversions but those of its record."""
def Cumsum(*, x, axis, exclusive=False, reverse=False, name=None):
    """The op Cumsum, with no conversions but those of its record."""
def CumulativeLogsumexp(*, x, axis, exclusive=False, reverse=False, name=None):
    """The op CumulativeLogsumexp, with no conversions but those of its record."""
def Dawsn(*, x, name=None):
    """The op Dawsn, with no conversions but those of its record."""
def DecodeAndCropJpeg(*, contents, crop_window, channels=0, ratio=1, fancy_upscaling=True, try_recover_truncated=False, acceptable_fraction=1.0, dct_method='', name=None):
    """The op DecodeAndCropJpeg, with no conversions but those of its record."""
def DecodeBase64(*, input, name=None):
    """The op DecodeBase64, with no conversions but those of its record."""
def DecodeBmp(*, contents, channels=0, name=None):
    """The op DecodeBmp, with no conversions but those of its record."""
def DecodeCSV(*, records, record_defaults, field_delim=',', use_quote_delim=True, na_value='', select_cols=..., name=None):
    """The op DecodeCSV, with no conversions but those of its record."""
def DecodeCompressed(*, bytes, compression_type='', name=None):
    """The op DecodeCompressed, with no conversions but those of its record."""
def DecodeGif(*, contents, name=None):
    """The op DecodeGif, with no conversions but those of its record."""
def DecodeImage(*, contents, channels=0, dtype=..., expand_animations=True, name=None):
    """The op DecodeImage, with no conversions but those of its record."""
def DecodeJSONExample(*, json_examples, name=None):
    """The op DecodeJSONExample, with no conversions but those of its record."""
def DecodeJpeg(*, contents, channels=0, ratio=1, fancy_upscaling=True, try_recover_truncated=False, acceptable_fraction=1.0, dct_method='', name=None):
    """The op DecodeJpeg, with no conversions but those of its record."""
def DecodePaddedRaw(*, input_bytes, fixed_length, out_type, little_endian=True, name=None):
    """The op DecodePaddedRaw, with no conversions but those of its record."""
def DecodePng(*, contents, channels=0, dtype=..., name=None):
    """The op DecodePng, with no conversions but those of its record."""
def DecodeProtoV2(*, bytes, message_type, field_names, descriptor_source='local://', output_types, message_format='binary', sanitize=False, name=None):
    """The op DecodeProtoV2, with no conversions but those of its record."""
def DecodeRaw(*, bytes, out_type, little_endian=True, name=None):
    """The op DecodeRaw, with no conversions but those of its record."""
def DecodeWav(*, contents, desired_channels=-1, desired_samples=-1, name=None):
    """The op DecodeWav, with no conversions but those of its record."""
def DeleteSessionTensor(*, handle, name=None):
    """The op DeleteSessionTensor, with no conversions but those of its record."""
def DenseToDenseSetOperation(*, set1, set2, set_operation, validate_indices=True, name=None):
    """The op DenseToDenseSetOperation, with no conversions but those of its record."""
def DenseToSparseSetOperation(*, set1, set2_indices, set2_values, set2_shape, set_operation, validate_indices=True, name=None):
    """The op DenseToSparseSetOperation, with no conversions but those of its record."""
def DepthToSpace(*, input, block_size, data_format='NHWC', name=None):
    """The op DepthToSpace, with no conversions but those of its record."""
def DepthwiseConv2dNative(*, input, filter, strides, padding, data_format='NHWC', dilations=..., name=None):
    """The op DepthwiseConv2dNative, with no conversions but those of its record."""
def DepthwiseConv2dNativeBackpropFilter(*, input, filter_sizes, out_backprop, strides, padding, data_format='NHWC', dilations=..., name=None):
    """The op DepthwiseConv2dNativeBackpropFilter, with no conversions but those of its record."""
def DepthwiseConv2dNativeBackpropInput(*, input_sizes, filter, out_backprop, strides, padding, data_format='NHWC', dilations=..., name=None):
    """The op DepthwiseConv2dNativeBackpropInput, with no conversions but those of its record."""
def Dequantize(*, input, min_range, max_range, mode='MIN_COMBINED', name=None):
    """The op Dequantize, with no conversions but those of its record."""
def DeserializeManySparse(*, serialized_sparse, dtype, name=None):
    """The op DeserializeManySparse, with no conversions but those of its record."""
def Diag(*, diagonal, name=None):
    """The op Diag, with no conversions but those of its record."""
def DiagPart(*, input, name=None):
    """The op DiagPart, with no conversions but those of its record."""
def Digamma(*, x, name=None):
    """The op Digamma, with no conversions but those of its record."""
def Dilation2D(*, input, filter, strides, rates, padding, name=None):
    """The op Dilation2D, with no conversions but those of its record."""
def Dilation2DBackpropFilter(*, input, filter, out_backprop, strides, rates, padding, name=None):
    """The op Dilation2DBackpropFilter, with no conversions but those of its record."""
def Dilation2DBackpropInput(*, input, filter, out_backprop, strides, rates, padding, name=None):
    """The op Dilation2DBackpropInput, with no conversions but those of its record."""
def Div(*, x, y, name=None):
    """The op Div, with no conversions but those of its record."""
def DivNoNan(*, x, y, name=None):
    """The op DivNoNan, with no conversions but those of its record."""
def DrawBoundingBoxes(*, images, boxes, name=None):
    """The op DrawBoundingBoxes, with no conversions but those of its record."""
def DrawBoundingBoxesV2(*, images, boxes, colors, name=None):
    """The op DrawBoundingBoxesV2, with no conversions but those of its record."""
def DynamicPartition(*, data, partitions, num_partitions, name=None):
    """The op DynamicPartition, with no conversions but those of its record."""
def DynamicStitch(*, indices, data, name=None):
    """The op DynamicStitch, with no conversions but those of its record."""
def EagerPyFunc(*, input, token, Tout, name=None):
    """The op EagerPyFunc, with no conversions but those of its record."""
def EditDistance(*, hypothesis_indices, hypothesis_values, hypothesis_shape, truth_indices, truth_values, truth_shape, normalize=True, name=None):
    """The op EditDistance, with no conversions but those of its record."""
def Eig(*, input, compute_v=True, Tout, name=None):
    """The op Eig, with no conversions but those of its record."""
def Einsum(*, inputs, equation, name=None):
    """The op Einsum, with no conversions but those of its record."""
def Elu(*, features, name=None):
    """The op Elu, with no conversions but those of its record."""
def EluGrad(*, gradients, outputs, name=None):
    """The op EluGrad, with no conversions but those of its record."""
def EncodeBase64(*, input, pad=False, name=None):
    """The op EncodeBase64, with no conversions but those of its record."""
def EncodeJpeg(*, image, format='', quality=95, progressive=False, optimize_size=False, chroma_downsampling=True, density_unit='in', x_density=300, y_density=300, xmp_metadata='', name=None):
    """The op EncodeJpeg, with no conversions but those of its record."""
def EncodeJpegVariableQuality(*, images, quality, name=None):
    """The op EncodeJpegVariableQuality, with no conversions but those of its record."""
def EncodePng(*, image, compression=-1, name=None):
    """The op EncodePng, with no conversions but those of its record."""
def EncodeProto(*, sizes, values, message_type, field_names, descriptor_source='local://', name=None):
    """The op EncodeProto, with no conversions but those of its record."""
def EncodeWav(*, audio, sample_rate, name=None):
    """The op EncodeWav, with no conversions but those of its record."""
def EnsureShape(*, input, shape, name=None):
    """The op EnsureShape, with no conversions but those of its record."""
def Equal(*, x, y, name=None):
    """The op Equal, with no conversions but those of its record."""
def Erf(*, x, name=None):
    """The op Erf, with no conversions but those of its record."""
def Erfc(*, x, name=None):
    """The op Erfc, with no conversions but those of its record."""
def Erfinv(*, x, name=None):
    """The op Erfinv, with no conversions but those of its record."""
def EuclideanNorm(*, input, axis, keep_dims=False, name=None):
    """The op EuclideanNorm, with no conversions but those of its record."""
def Exp(*, x, name=None):
    """The op Exp, with no conversions but those of its record."""
def ExpandDims(*, input, axis, name=None):
    """The op ExpandDims, with no conversions but those of its record."""
def Expint(*, x, name=None):
    """The op Expint, with no conversions but those of its record."""
def Expm1(*, x, name=None):
    """The op Expm1, with no conversions but those of its record."""
def ExtractGlimpse(*, input, size, offsets, centered=True, normalized=True, uniform_noise=True, noise='uniform', name=None):
    """The op ExtractGlimpse, with no conversions but those of its record."""
def ExtractImagePatches(*, images, ksizes, strides, rates, padding, name=None):
    """The op ExtractImagePatches, with no conversions but those of its record."""
def ExtractJpegShape(*, contents, output_type=..., name=None):
    """The op ExtractJpegShape, with no conversions but those of its record."""
def ExtractVolumePatches(*, input, ksizes, strides, padding, name=None):
    """The op ExtractVolumePatches, with no conversions but those of its record."""
def FFT(*, input, name=None):
    """The op FFT, with no conversions but those of its record."""
def FFT2D(*, input, name=None):
    """The op FFT2D, with no conversions but those of its record."""
def FFT3D(*, input, name=None):
    """The op FFT3D, with no conversions but those of its record."""
def FIFOQueueV2(*, component_types=..., shapes=..., capacity=-1, container='', shared_name='', name=None):
    """The op FIFOQueueV2, with no conversions but those of its record."""
def FakeQuantWithMinMaxArgs(*, inputs, min=-6.0, max=6.0, num_bits=8, narrow_range=False, name=None):
    """The op FakeQuantWithMinMaxArgs, with no conversions but those of its record."""
def FakeQuantWithMinMaxArgsGradient(*, gradients, inputs, min=-6.0, max=6.0, num_bits=8, narrow_range=False, name=None):
    """The op FakeQuantWithMinMaxArgsGradient, with no conversions but those of its record."""
def FakeQuantWithMinMaxVars(*, inputs, min, max, num_bits=8, narrow_range=False, name=None):
    """The op FakeQuantWithMinMaxVars, with no conversions but those of its record."""
def FakeQuantWithMinMaxVarsGradient(*, gradients, inputs, min, max, num_bits=8, narrow_range=False, name=None):
    """The op FakeQuantWithMinMaxVarsGradient, with no conversions but those of its record."""
def FakeQuantWithMinMaxVarsPerChannel(*, inputs, min, max, num_bits=8, narrow_range=False, name=None):
    """The op FakeQuantWithMinMaxVarsPerChannel, with no conversions but those of its record."""
def FakeQuantWithMinMaxVarsPerChannelGradient(*, gradients, inputs, min, max, num_bits=8, narrow_range=False, name=None):
    """The op FakeQuantWithMinMaxVarsPerChannelGradient, with no conversions but those of its record."""
def Fill(*, dims, value, name=None):
    """The op Fill, with no conversions but those of its record."""
def Fingerprint(*, data, method, name=None):
    """The op Fingerprint, with no conversions but those of its record."""
def FixedLengthRecordReaderV2(*, record_bytes, header_bytes=0, footer_bytes=0, hop_bytes=0, encoding='', container='', shared_name='', name=None):
    """The op FixedLengthRecordReaderV2, with no conversions but those of its record."""
def FixedUnigramCandidateSampler(*, true_classes, num_true, num_sampled, unique, range_max, vocab_file='', distortion=1.0, num_reserved_ids=0, num_shards=1, shard=0, unigrams=..., seed=0, seed2=0, name=None):
    """The op FixedUnigramCandidateSampler, with no conversions but those of its record."""
def Floor(*, x, name=None):
    """The op Floor, with no conversions but those of its record."""
def FloorDiv(*, x, y, name=None):
    """The op FloorDiv, with no conversions but those of its record."""
def FloorMod(*, x, y, name=None):
    """The op FloorMod, with no conversions but those of its record."""
def FractionalAvgPool(*, value, pooling_ratio, pseudo_random=False, overlapping=False, deterministic=False, seed=0, seed2=0, name=None):
    """The op FractionalAvgPool, with no conversions but those of its record."""
def FractionalAvgPoolGrad(*, orig_input_tensor_shape, out_backprop, row_pooling_sequence, col_pooling_sequence, overlapping=False, name=None):
    """The op FractionalAvgPoolGrad, with no conversions but those of its record."""
def FractionalMaxPool(*, value, pooling_ratio, pseudo_random=False, overlapping=False, deterministic=False, seed=0, seed2=0, name=None):
    """The op FractionalMaxPool, with no conversions but those of its record."""
def FractionalMaxPoolGrad(*, orig_input, orig_output, out_backprop, row_pooling_sequence, col_pooling_sequence, overlapping=False, name=None):
    """The op FractionalMaxPoolGrad, with no conversions but those of its record."""
def FresnelCos(*, x, name=None):
    """The op FresnelCos, with no conversions but those of its record."""
def FresnelSin(*, x, name=None):
    """The op FresnelSin, with no conversions but those of its record."""
def FusedBatchNorm(*, x, scale, offset, mean, variance, epsilon=0.0001, data_format='NHWC', is_training=True, name=None):
    """The op FusedBatchNorm, with no conversions but those of its record."""
def FusedBatchNormGrad(*, y_backprop, x, scale, reserve_space_1, reserve_space_2, epsilon=0.0001, data_format='NHWC', is_training=True, name=None):
    """The op FusedBatchNormGrad, with no conversions but those of its record."""
def FusedBatchNormGradV2(*, y_backprop, x, scale, reserve_space_1, reserve_space_2, epsilon=0.0001, data_format='NHWC', is_training=True, name=None):
    """The op FusedBatchNormGradV2, with no conversions but those of its record."""
def FusedBatchNormGradV3(*, y_backprop, x, scale, reserve_space_1, reserve_space_2, reserve_space_3, epsilon=0.0001, data_format='NHWC', is_training=True, name=None):
    """The op FusedBatchNormGradV3, with no conversions but those of its record."""
def FusedBatchNormV2(*, x, scale, offset, mean, variance, epsilon=0.0001, data_format='NHWC', is_training=True, name=None):
    """The op FusedBatchNormV2, with no conversions but those of its record."""
def FusedBatchNormV3(*, x, scale, offset, mean, variance, epsilon=0.0001, data_format='NHWC', is_training=True, name=None):
    """The op FusedBatchNormV3, with no conversions but those of its record."""
def Gather(*, params, indices, validate_indices=True, name=None):
    """The op Gather, with no conversions but those of its record."""
def GatherNd(*, params, indices, name=None):
    """The op GatherNd, with no conversions but those of its record."""
def GatherTree(*, step_ids, parent_ids, max_sequence_lengths, end_token, name=None):
    """The op GatherTree, with no conversions but those of its record."""
def GatherV2(*, params, indices, axis, batch_dims=0, name=None):
    """The op GatherV2, with no conversions but those of its record."""
def GetSessionHandle(*, value, name=None):
    """The op GetSessionHandle, with no conversions but those of its record."""
def GetSessionTensor(*, handle, dtype, name=None):
    """The op GetSessionTensor, with no conversions but those of its record."""
def Greater(*, x, y, name=None):
    """The op Greater, with no conversions but those of its record."""
def GreaterEqual(*, x, y, name=None):
    """The op GreaterEqual, with no conversions but those of its record."""
def GuaranteeConst(*, input, name=None):
    """The op GuaranteeConst, with no conversions but those of its record."""
def HSVToRGB(*, images, name=None):
    """The op HSVToRGB, with no conversions but those of its record."""
def HashTableV2(*, key_dtype, value_dtype, use_node_name_sharing=False, container='', shared_name='', name=None):
    """The op HashTableV2, with no conversions but those of its record."""
def HistogramFixedWidth(*, values, value_range, nbins, dtype=..., name=None):
    """The op HistogramFixedWidth, with no conversions but those of its record."""
def HistogramSummary(*, tag, values, name=None):
    """The op HistogramSummary, with no conversions but those of its record."""
def HorovodAllgather(*, tensor, name=None):
    """The op HorovodAllgather, with no conversions but those of its record."""
def HorovodBroadcast(*, tensor, root_rank, name=None):
    """The op HorovodBroadcast, with no conversions but those of its record."""
def IFFT(*, input, name=None):
    """The op IFFT, with no conversions but those of its record."""
def IFFT2D(*, input, name=None):
    """The op IFFT2D, with no conversions but those of its record."""
def IFFT3D(*, input, name=None):
    """The op IFFT3D, with no conversions but those of its record."""
def IRFFT(*, input, fft_length, Treal=..., name=None):
    """The op IRFFT, with no conversions but those of its record."""
def IRFFT2D(*, input, fft_length, Treal=..., name=None):
    """The op IRFFT2D, with no conversions but those of its record."""
def IRFFT3D(*, input, fft_length, Treal=..., name=None):
    """The op IRFFT3D, with no conversions but those of its record."""
def Identity(*, input, name=None):
    """The op Identity, with no conversions but those of its record."""
def IdentityN(*, input, name=None):
    """The op IdentityN, with no conversions but those of its record."""
def IdentityReaderV2(*, container='', shared_name='', name=None):
    """The op IdentityReaderV2, with no conversions but those of its record."""
def Igamma(*, a, x, name=None):
    """The op Igamma, with no conversions but those of its record."""
def IgammaGradA(*, a, x, name=None):
    """The op IgammaGradA, with no conversions but those of its record."""
def Igammac(*, a, x, name=None):
    """The op Igammac, with no conversions but those of its record."""
def Imag(*, input, Tout=..., name=None):
    """The op Imag, with no conversions but those of its record."""
def ImageProjectiveTransformV2(*, images, transforms, output_shape, interpolation, name=None):
    """The op ImageProjectiveTransformV2, with no conversions but those of its record."""
def ImageProjectiveTransformV3(*, images, transforms, output_shape, fill_value, interpolation, fill_mode='CONSTANT', name=None):
    """The op ImageProjectiveTransformV3, with no conversions but those of its record."""
def ImageSummary(*, tag, tensor, max_images=3, bad_color=..., name=None):
    """The op ImageSummary, with no conversions but those of its record."""
def InTopKV2(*, predictions, targets, k, name=None):
    """The op InTopKV2, with no conversions but those of its record."""
def InitializeTableFromTextFileV2(*, table_handle, filename, key_index, value_index, vocab_size=-1, delimiter='\t', offset=0, name=None):
    """The op InitializeTableFromTextFileV2, with no conversions but those of its record."""
def InitializeTableV2(*, table_handle, keys, values, name=None):
    """The op InitializeTableV2, with no conversions but those of its record."""
def Inv(*, x, name=None):
    """The op Inv, with no conversions but those of its record."""
def InvGrad(*, y, dy, name=None):
    """The op InvGrad, with no conversions but those of its record."""
def Invert(*, x, name=None):
    """The op Invert, with no conversions but those of its record."""
def InvertPermutation(*, x, name=None):
    """The op InvertPermutation, with no conversions but those of its record."""
def IsFinite(*, x, name=None):
    """The op IsFinite, with no conversions but those of its record."""
def IsInf(*, x, name=None):
    """The op IsInf, with no conversions but those of its record."""
def IsNan(*, x, name=None):
    """The op IsNan, with no conversions but those of its record."""
def IsVariableInitialized(*, ref, name=None):
    """The op IsVariableInitialized, with no conversions but those of its record."""
def IsotonicRegression(*, input, output_dtype=..., name=None):
    """The op IsotonicRegression, with no conversions but those of its record."""
def IteratorFromStringHandleV2(*, string_handle, output_types, output_shapes, name=None):
    """The op IteratorFromStringHandleV2, with no conversions but those of its record."""
def IteratorGetNext(*, iterator, output_types, output_shapes, name=None):
    """The op IteratorGetNext, with no conversions but those of its record."""
def IteratorGetNextAsOptional(*, iterator, output_types, output_shapes, name=None):
    """The op IteratorGetNextAsOptional, with no conversions but those of its record."""
def IteratorToStringHandle(*, resource_handle, name=None):
    """The op IteratorToStringHandle, with no conversions but those of its record."""
def IteratorV2(*, output_types, output_shapes, container='', shared_name='', name=None):
    """The op IteratorV2, with no conversions but those of its record."""
def L2Loss(*, t, name=None):
    """The op L2Loss, with no conversions but those of its record."""
def LMDBReader(*, container='', shared_name='', name=None):
    """The op LMDBReader, with no conversions but those of its record."""
def LRN(*, input, depth_radius=5, bias=1.0, alpha=1.0, beta=0.5, name=None):
    """The op LRN, with no conversions but those of its record."""
def LRNGrad(*, input_grads, input_image, output_image, depth_radius=5, bias=1.0, alpha=1.0, beta=0.5, name=None):
    """The op LRNGrad, with no conversions but those of its record."""
def LeakyRelu(*, features, alpha=0.2, name=None):
    """The op LeakyRelu, with no conversions but those of its record."""
def LeakyReluGrad(*, gradients, features, alpha=0.2, name=None):
    """The op LeakyReluGrad, with no conversions but those of its record."""
def LearnedUnigramCandidateSampler(*, true_classes, num_true, num_sampled, unique, range_max, seed=0, seed2=0, name=None):
    """The op LearnedUnigramCandidateSampler, with no conversions but those of its record."""
def LeftShift(*, x, y, name=None):
    """The op LeftShift, with no conversions but those of its record."""
def Less(*, x, y, name=None):
    """The op Less, with no conversions but those of its record."""
def LessEqual(*, x, y, name=None):
    """The op LessEqual, with no conversions but those of its record."""
def Lgamma(*, x, name=None):
    """The op Lgamma, with no conversions but those of its record."""
def LinSpace(*, start, stop, num, name=None):
    """The op LinSpace, with no conversions but those of its record."""
def ListDiff(*, x, y, out_idx=..., name=None):
    """The op ListDiff, with no conversions but those of its record."""
def Log(*, x, name=None):
    """The op Log, with no conversions but those of its record."""
def Log1p(*, x, name=None):
    """The op Log1p, with no conversions but those of its record."""
def LogMatrixDeterminant(*, input, name=None):
    """The op LogMatrixDeterminant, with no conversions but those of its record."""
def LogSoftmax(*, logits, name=None):
    """The op LogSoftmax, with no conversions but those of its record."""
def LogUniformCandidateSampler(*, true_classes, num_true, num_sampled, unique, range_max, seed=0, seed2=0, name=None):
    """The op LogUniformCandidateSampler, with no conversions but those of its record."""
def LogicalAnd(*, x, y, name=None):
    """The op LogicalAnd, with no conversions but those of its record."""
def LogicalNot(*, x, name=None):
    """The op LogicalNot, with no conversions but those of its record."""
def LogicalOr(*, x, y, name=None):
    """The op LogicalOr, with no conversions but those of its record."""
def LookupTableExportV2(*, table_handle, Tkeys, Tvalues, name=None):
    """The op LookupTableExportV2, with no conversions but those of its record."""
def LookupTableFindV2(*, table_handle, keys, default_value, name=None):
    """The op LookupTableFindV2, with no conversions but those of its record."""
def LookupTableImportV2(*, table_handle, keys, values, name=None):
    """The op LookupTableImportV2, with no conversions but those of its record."""
def LookupTableInsertV2(*, table_handle, keys, values, name=None):
    """The op LookupTableInsertV2, with no conversions but those of its record."""
def LookupTableRemoveV2(*, table_handle, keys, name=None):
    """The op LookupTableRemoveV2, with no conversions but those of its record."""
def LookupTableSizeV2(*, table_handle, name=None):
    """The op LookupTableSizeV2, with no conversions but those of its record."""
def LowerBound(*, sorted_inputs, values, out_type=..., name=None):
    """The op LowerBound, with no conversions but those of its record."""
def Lu(*, input, output_idx_type=..., name=None):
    """The op Lu, with no conversions but those of its record."""
def MakeIterator(*, dataset, iterator, name=None):
    """The op MakeIterator, with no conversions but those of its record."""
def MatMul(*, a, b, transpose_a=False, transpose_b=False, name=None):
    """The op MatMul, with no conversions but those of its record."""
def MatchingFiles(*, pattern, name=None):
    """The op MatchingFiles, with no conversions but those of its record."""
def MatrixBandPart(*, input, num_lower, num_upper, name=None):
    """The op MatrixBandPart, with no conversions but those of its record."""
def MatrixDeterminant(*, input, name=None):
    """The op MatrixDeterminant, with no conversions but those of its record."""
def MatrixDiag(*, diagonal, name=None):
    """The op MatrixDiag, with no conversions but those of its record."""
def MatrixDiagPart(*, input, name=None):
    """The op MatrixDiagPart, with no conversions but those of its record."""
def MatrixDiagPartV3(*, input, k, padding_value, align='RIGHT_LEFT', name=None):
    """The op MatrixDiagPartV3, with no conversions but those of its record."""
def MatrixDiagV3(*, diagonal, k, num_rows, num_cols, padding_value, align='RIGHT_LEFT', name=None):
    """The op MatrixDiagV3, with no conversions but those of its record."""
def MatrixExponential(*, input, name=None):
    """The op MatrixExponential, with no conversions but those of its record."""
def MatrixInverse(*, input, adjoint=False, name=None):
    """The op MatrixInverse, with no conversions but those of its record."""
def MatrixLogarithm(*, input, name=None):
    """The op MatrixLogarithm, with no conversions but those of its record."""
def MatrixSetDiag(*, input, diagonal, name=None):
    """The op MatrixSetDiag, with no conversions but those of its record."""
def MatrixSetDiagV3(*, input, diagonal, k, align='RIGHT_LEFT', name=None):
    """The op MatrixSetDiagV3, with no conversions but those of its record."""
def MatrixSolve(*, matrix, rhs, adjoint=False, name=None):
    """The op MatrixSolve, with no conversions but those of its record."""
def MatrixSolveLs(*, matrix, rhs, l2_regularizer, fast=True, name=None):
    """The op MatrixSolveLs, with no conversions but those of its record."""
def MatrixSquareRoot(*, input, name=None):
    """The op MatrixSquareRoot, with no conversions but those of its record."""
def MatrixTriangularSolve(*, matrix, rhs, lower=True, adjoint=False, name=None):
    """The op MatrixTriangularSolve, with no conversions but those of its record."""
def Max(*, input, axis, keep_dims=False, name=None):
    """The op Max, with no conversions but those of its record."""
def MaxPool(*, input, ksize, strides, padding, data_format='NHWC', name=None):
    """The op MaxPool, with no conversions but those of its record."""
def MaxPool3D(*, input, ksize, strides, padding, data_format='NDHWC', name=None):
    """The op MaxPool3D, with no conversions but those of its record."""
def MaxPool3DGrad(*, orig_input, orig_output, grad, ksize, strides, padding, data_format='NDHWC', name=None):
    """The op MaxPool3DGrad, with no conversions but those of its record."""
def MaxPool3DGradGrad(*, orig_input, orig_output, grad, ksize, strides, padding, data_format='NDHWC', name=None):
    """The op MaxPool3DGradGrad, with no conversions but those of its record."""
def MaxPoolGrad(*, orig_input, orig_output, grad, ksize, strides, padding, data_format='NHWC', name=None):
    """The op MaxPoolGrad, with no conversions but those of its record."""
def MaxPoolGradGrad(*, orig_input, orig_output, grad, ksize, strides, padding, data_format='NHWC', name=None):
    """The op MaxPoolGradGrad, with no conversions but those of its record."""
def MaxPoolV2(*, input, ksize, strides, padding, data_format='NHWC', name=None):
    """The op MaxPoolV2, with no conversions but those of its record."""
def MaxPoolWithArgmax(*, input, ksize, strides, padding, Targmax=..., include_batch_in_index=False, name=None):
    """The op MaxPoolWithArgmax, with no conversions but those of its record."""
def Maximum(*, x, y, name=None):
    """The op Maximum, with no conversions but those of its record."""
def Mean(*, input, axis, keep_dims=False, name=None):
    """The op Mean, with no conversions but those of its record."""
def MergeSummary(*, inputs, name=None):
    """The op MergeSummary, with no conversions but those of its record."""
def MergeV2Checkpoints(*, checkpoint_prefixes, destination_prefix, delete_old_dirs=True, name=None):
    """The op MergeV2Checkpoints, with no conversions but those of its record."""
def Min(*, input, axis, keep_dims=False, name=None):
    """The op Min, with no conversions but those of its record."""
def Minimum(*, x, y, name=None):
    """The op Minimum, with no conversions but those of its record."""
def MirrorPad(*, input, paddings, mode, name=None):
    """The op MirrorPad, with no conversions but those of its record."""
def MirrorPadGrad(*, input, paddings, mode, name=None):
    """The op MirrorPadGrad, with no conversions but those of its record."""
def Mod(*, x, y, name=None):
    """The op Mod, with no conversions but those of its record."""
def Mul(*, x, y, name=None):
    """The op Mul, with no conversions but those of its record."""
def MulNoNan(*, x, y, name=None):
    """The op MulNoNan, with no conversions but those of its record."""
def Multinomial(*, logits, num_samples, seed=0, seed2=0, output_dtype=..., name=None):
    """The op Multinomial, with no conversions but those of its record."""
def MutableHashTableOfTensorsV2(*, value_shape=..., key_dtype, value_dtype, use_node_name_sharing=False, container='', shared_name='', name=None):
    """The op MutableHashTableOfTensorsV2, with no conversions but those of its record."""
def MutableHashTableV2(*, key_dtype, value_dtype, use_node_name_sharing=False, container='', shared_name='', name=None):
    """The op MutableHashTableV2, with no conversions but those of its record."""
def Ndtri(*, x, name=None):
    """The op Ndtri, with no conversions but those of its record."""
def Neg(*, x, name=None):
    """The op Neg, with no conversions but those of its record."""
def NextAfter(*, x1, x2, name=None):
    """The op NextAfter, with no conversions but those of its record."""
def NoOp(*, name=None):
    """The op NoOp, with no conversions but those of its record."""
def NonMaxSuppression(*, boxes, scores, max_output_size, iou_threshold=0.5, name=None):
    """The op NonMaxSuppression, with no conversions but those of its record."""
def NonMaxSuppressionV2(*, boxes, scores, max_output_size, iou_threshold, name=None):
    """The op NonMaxSuppressionV2, with no conversions but those of its record."""
def NonMaxSuppressionV3(*, boxes, scores, max_output_size, iou_threshold, score_threshold, name=None):
    """The op NonMaxSuppressionV3, with no conversions but those of its record."""
def NonMaxSuppressionV4(*, boxes, scores, max_output_size, iou_threshold, score_threshold, pad_to_max_output_size=False, name=None):
    """The op NonMaxSuppressionV4, with no conversions but those of its record."""
def NonMaxSuppressionV5(*, boxes, scores, max_output_size, iou_threshold, score_threshold, soft_nms_sigma, pad_to_max_output_size=False, name=None):
    """The op NonMaxSuppressionV5, with no conversions but those of its record."""
def NonMaxSuppressionWithOverlaps(*, overlaps, scores, max_output_size, overlap_threshold, score_threshold, name=None):
    """The op NonMaxSuppressionWithOverlaps, with no conversions but those of its record."""
def NotEqual(*, x, y, name=None):
    """The op NotEqual, with no conversions but those of its record."""
def OneHot(*, indices, depth, on_value, off_value, axis=-1, name=None):
    """The op OneHot, with no conversions but those of its record."""
def OneShotIterator(*, dataset_factory, output_types, output_shapes, container='', shared_name='', name=None):
    """The op OneShotIterator, with no conversions but those of its record."""
def OnesLike(*, x, name=None):
    """The op OnesLike, with no conversions but those of its record."""
def OptionalFromValue(*, components, name=None):
    """The op OptionalFromValue, with no conversions but those of its record."""
def OptionalGetValue(*, optional, output_types, output_shapes, name=None):
    """The op OptionalGetValue, with no conversions but those of its record."""
def OptionalHasValue(*, optional, name=None):
    """The op OptionalHasValue, with no conversions but those of its record."""
def OptionalNone(*, name=None):
    """The op OptionalNone, with no conversions but those of its record."""
def Pack(*, values, axis=0, name=None):
    """The op Pack, with no conversions but those of its record."""
def Pad(*, input, paddings, name=None):
    """The op Pad, with no conversions but those of its record."""
def PadV2(*, input, paddings, constant_values, name=None):
    """The op PadV2, with no conversions but those of its record."""
def PaddingFIFOQueueV2(*, component_types=..., shapes=..., capacity=-1, container='', shared_name='', name=None):
    """The op PaddingFIFOQueueV2, with no conversions but those of its record."""
def ParallelConcat(*, values, shape, name=None):
    """The op ParallelConcat, with no conversions but those of its record."""
def ParallelDynamicStitch(*, indices, data, name=None):
    """The op ParallelDynamicStitch, with no conversions but those of its record."""
def ParseTensor(*, serialized, out_type, name=None):
    """The op ParseTensor, with no conversions but those of its record."""
def Placeholder(*, dtype, shape=None, name=None):
    """The op Placeholder, with no conversions but those of its record."""
def PlaceholderWithDefault(*, input, shape, name=None):
    """The op PlaceholderWithDefault, with no conversions but those of its record."""
def Polygamma(*, a, x, name=None):
    """The op Polygamma, with no conversions but those of its record."""
def Pow(*, x, y, name=None):
    """The op Pow, with no conversions but those of its record."""
def PreventGradient(*, input, message='', name=None):
    """The op PreventGradient, with no conversions but those of its record."""
def Print(*, input, data, message='', first_n=-1, summarize=3, name=None):
    """The op Print, with no conversions but those of its record."""
def PrintV2(*, input, output_stream='stderr', end='\n', name=None):
    """The op PrintV2, with no conversions but those of its record."""
def PriorityQueueV2(*, component_types=..., shapes=..., capacity=-1, container='', shared_name='', name=None):
    """The op PriorityQueueV2, with no conversions but those of its record."""
def Prod(*, input, axis, keep_dims=False, name=None):
    """The op Prod, with no conversions but those of its record."""
def PyFunc(*, input, token, Tout, name=None):
    """The op PyFunc, with no conversions but those of its record."""
def PyFuncStateless(*, input, token, Tout, name=None):
    """The op PyFuncStateless, with no conversions but those of its record."""
def Qr(*, input, full_matrices=False, name=None):
    """The op Qr, with no conversions but those of its record."""
def QuantizeV2(*, input, min_range, max_range, T, mode='MIN_COMBINED', round_mode='HALF_AWAY_FROM_ZERO', name=None):
    """The op QuantizeV2, with no conversions but those of its record."""
def QuantizedAvgPool(*, input, min_input, max_input, ksize, strides, padding, name=None):
    """The op QuantizedAvgPool, with no conversions but those of its record."""
def QuantizedConv2D(*, input, filter, min_input, max_input, min_filter, max_filter, out_type=..., strides, padding, dilations=..., name=None):
    """The op QuantizedConv2D, with no conversions but those of its record."""
def QuantizedMaxPool(*, input, min_input, max_input, ksize, strides, padding, name=None):
    """The op QuantizedMaxPool, with no conversions but those of its record."""
def QuantizedReluX(*, features, max_value, min_features, max_features, out_type=..., name=None):
    """The op QuantizedReluX, with no conversions but those of its record."""
def QueueCloseV2(*, handle, cancel_pending_enqueues=False, name=None):
    """The op QueueCloseV2, with no conversions but those of its record."""
def QueueDequeueManyV2(*, handle, n, component_types, timeout_ms=-1, name=None):
    """The op QueueDequeueManyV2, with no conversions but those of its record."""
def QueueDequeueUpToV2(*, handle, n, component_types, timeout_ms=-1, name=None):
    """The op QueueDequeueUpToV2, with no conversions but those of its record."""
def QueueDequeueV2(*, handle, component_types, timeout_ms=-1, name=None):
    """The op QueueDequeueV2, with no conversions but those of its record."""
def QueueEnqueueManyV2(*, handle, components, timeout_ms=-1, name=None):
    """The op QueueEnqueueManyV2, with no conversions but those of its record."""
def QueueEnqueueV2(*, handle, components, timeout_ms=-1, name=None):
    """The op QueueEnqueueV2, with no conversions but those of its record."""
def QueueIsClosedV2(*, handle, name=None):
    """The op QueueIsClosedV2, with no conversions but those of its record."""
def QueueSizeV2(*, handle, name=None):
    """The op QueueSizeV2, with no conversions but those of its record."""
def RFFT(*, input, fft_length, Tcomplex=..., name=None):
    """The op RFFT, with no conversions but those of its record."""
def RFFT2D(*, input, fft_length, Tcomplex=..., name=None):
    """The op RFFT2D, with no conversions but those of its record."""
def RFFT3D(*, input, fft_length, Tcomplex=..., name=None):
    """The op RFFT3D, with no conversions but those of its record."""
def RGBToHSV(*, images, name=None):
    """The op RGBToHSV, with no conversions but those of its record."""
def RaggedRange(*, starts, limits, deltas, Tsplits=..., name=None):
    """The op RaggedRange, with no conversions but those of its record."""
def RandomGamma(*, shape, alpha, seed=0, seed2=0, name=None):
    """The op RandomGamma, with no conversions but those of its record."""
def RandomGammaGrad(*, alpha, sample, name=None):
    """The op RandomGammaGrad, with no conversions but those of its record."""
def RandomPoissonV2(*, shape, rate, seed=0, seed2=0, dtype=..., name=None):
    """The op RandomPoissonV2, with no conversions but those of its record."""
def RandomShuffle(*, value, seed=0, seed2=0, name=None):
    """The op RandomShuffle, with no conversions but those of its record."""
def RandomShuffleQueueV2(*, min_after_dequeue=0, seed=0, seed2=0, component_types=..., shapes=..., capacity=-1, container='', shared_name='', name=None):
    """The op RandomShuffleQueueV2, with no conversions but those of its record."""
def RandomStandardNormal(*, shape, dtype, seed=0, seed2=0, name=None):
    """The op RandomStandardNormal, with no conversions but those of its record."""
def RandomUniform(*, shape, dtype, seed=0, seed2=0, name=None):
    """The op RandomUniform, with no conversions but those of its record."""
def RandomUniformInt(*, shape, minval, maxval, seed=0, seed2=0, name=None):
    """The op RandomUniformInt, with no conversions but those of its record."""
def Range(*, start, limit, delta, name=None):
    """The op Range, with no conversions but those of its record."""
def Rank(*, input, name=None):
    """The op Rank, with no conversions but those of its record."""
def ReadFile(*, filename, name=None):
    """The op ReadFile, with no conversions but those of its record."""
def ReaderNumRecordsProducedV2(*, reader_handle, name=None):
    """The op ReaderNumRecordsProducedV2, with no conversions but those of its record."""
def ReaderNumWorkUnitsCompletedV2(*, reader_handle, name=None):
    """The op ReaderNumWorkUnitsCompletedV2, with no conversions but those of its record."""
def ReaderReadUpToV2(*, reader_handle, queue_handle, num_records, name=None):
    """The op ReaderReadUpToV2, with no conversions but those of its record."""
def ReaderReadV2(*, reader_handle, queue_handle, name=None):
    """The op ReaderReadV2, with no conversions but those of its record."""
def ReaderResetV2(*, reader_handle, name=None):
    """The op ReaderResetV2, with no conversions but those of its record."""
def ReaderRestoreStateV2(*, reader_handle, state, name=None):
    """The op ReaderRestoreStateV2, with no conversions but those of its record."""
def ReaderSerializeStateV2(*, reader_handle, name=None):
    """The op ReaderSerializeStateV2, with no conversions but those of its record."""
def Real(*, input, Tout=..., name=None):
    """The op Real, with no conversions but those of its record."""
def RealDiv(*, x, y, name=None):
    """The op RealDiv, with no conversions but those of its record."""
def Reciprocal(*, x, name=None):
    """The op Reciprocal, with no conversions but those of its record."""
def ReciprocalGrad(*, y, dy, name=None):
    """The op ReciprocalGrad, with no conversions but those of its record."""
def ReduceJoin(*, inputs, axis, keep_dims=False, separator='', name=None):
    """The op ReduceJoin, with no conversions but those of its record."""
def RegexFullMatch(*, input, pattern, name=None):
    """The op RegexFullMatch, with no conversions but those of its record."""
def RegexReplace(*, input, pattern, rewrite, replace_global=True, name=None):
    """The op RegexReplace, with no conversions but those of its record."""
def Relu(*, features, name=None):
    """The op Relu, with no conversions but those of its record."""
def Relu6(*, features, name=None):
    """The op Relu6, with no conversions but those of its record."""
def Relu6Grad(*, gradients, features, name=None):
    """The op Relu6Grad, with no conversions but those of its record."""
def ReluGrad(*, gradients, features, name=None):
    """The op ReluGrad, with no conversions but those of its record."""
def Reshape(*, tensor, shape, name=None):
    """The op Reshape, with no conversions but those of its record."""
def ResizeArea(*, images, size, align_corners=False, name=None):
    """The op ResizeArea, with no conversions but those of its record."""
def ResizeBicubic(*, images, size, align_corners=False, half_pixel_centers=False, name=None):
    """The op ResizeBicubic, with no conversions but those of its record."""
def ResizeBicubicGrad(*, grads, original_image, align_corners=False, half_pixel_centers=False, name=None):
    """The op ResizeBicubicGrad, with no conversions but those of its record."""
def ResizeBilinear(*, images, size, align_corners=False, half_pixel_centers=False, name=None):
    """The op ResizeBilinear, with no conversions but those of its record."""
def ResizeBilinearGrad(*, grads, original_image, align_corners=False, half_pixel_centers=False, name=None):
    """The op ResizeBilinearGrad, with no conversions but those of its record."""
def ResizeNearestNeighbor(*, images, size, align_corners=False, half_pixel_centers=False, name=None):
    """The op ResizeNearestNeighbor, with no conversions but those of its record."""
def ResizeNearestNeighborGrad(*, grads, size, align_corners=False, half_pixel_centers=False, name=None):
    """The op ResizeNearestNeighborGrad, with no conversions but those of its record."""
def ResourceAccumulatorApplyGradient(*, handle, local_step, gradient, name=None):
    """The op ResourceAccumulatorApplyGradient, with no conversions but those of its record."""
def ResourceAccumulatorNumAccumulated(*, handle, name=None):
    """The op ResourceAccumulatorNumAccumulated, with no conversions but those of its record."""
def ResourceAccumulatorSetGlobalStep(*, handle, new_global_step, name=None):
    """The op ResourceAccumulatorSetGlobalStep, with no conversions but those of its record."""
def ResourceAccumulatorTakeGradient(*, handle, num_required, dtype, name=None):
    """The op ResourceAccumulatorTakeGradient, with no conversions but those of its record."""
def ResourceConditionalAccumulator(*, dtype, shape=None, reduction_type='MEAN', container='', shared_name='', name=None):
    """The op ResourceConditionalAccumulator, with no conversions but those of its record."""
def RestoreSlice(*, file_pattern, tensor_name, shape_and_slice, dt, preferred_shard=-1, name=None):
    """The op RestoreSlice, with no conversions but those of its record."""
def RestoreV2(*, prefix, tensor_names, shape_and_slices, dtypes, name=None):
    """The op RestoreV2, with no conversions but those of its record."""
def Reverse(*, tensor, dims, name=None):
    """The op Reverse, with no conversions but those of its record."""
def ReverseSequence(*, input, seq_lengths, seq_dim, batch_dim=0, name=None):
    """The op ReverseSequence, with no conversions but those of its record."""
def ReverseV2(*, tensor, axis, name=None):
    """The op ReverseV2, with no conversions but those of its record."""
def RightShift(*, x, y, name=None):
    """The op RightShift, with no conversions but those of its record."""
def Rint(*, x, name=None):
    """The op Rint, with no conversions but those of its record."""
def Roll(*, input, shift, axis, name=None):
    """The op Roll, with no conversions but those of its record."""
def Round(*, x, name=None):
    """The op Round, with no conversions but those of its record."""
def Rsqrt(*, x, name=None):
    """The op Rsqrt, with no conversions but those of its record."""
def RsqrtGrad(*, y, dy, name=None):
    """The op RsqrtGrad, with no conversions but those of its record."""
def SampleDistortedBoundingBox(*, image_size, bounding_boxes, seed=0, seed2=0, aspect_ratio_range=..., area_range=..., max_attempts=100, use_image_if_no_bounding_boxes=False, min_object_covered=0.1, name=None):
    """The op SampleDistortedBoundingBox, with no conversions but those of its record."""
def SampleDistortedBoundingBoxV2(*, image_size, bounding_boxes, min_object_covered, seed=0, seed2=0, aspect_ratio_range=..., area_range=..., max_attempts=100, use_image_if_no_bounding_boxes=False, name=None):
    """The op SampleDistortedBoundingBoxV2, with no conversions but those of its record."""
def SaveSlices(*, filename, tensor_names, shapes_and_slices, data, name=None):
    """The op SaveSlices, with no conversions but those of its record."""
def SaveV2(*, prefix, tensor_names, shape_and_slices, tensors, name=None):
    """The op SaveV2, with no conversions but those of its record."""
def ScalarSummary(*, tags, values, name=None):
    """The op ScalarSummary, with no conversions but those of its record."""
def ScaleAndTranslate(*, images, size, scale, translation, kernel_type='lanczos3', antialias=True, name=None):
    """The op ScaleAndTranslate, with no conversions but those of its record."""
def ScaleAndTranslateGrad(*, grads, original_image, scale, translation, kernel_type='lanczos3', antialias=True, name=None):
    """The op ScaleAndTranslateGrad, with no conversions but those of its record."""
def ScatterAdd(*, ref, indices, updates, use_locking=False, name=None):
    """The op ScatterAdd, with no conversions but those of its record."""
def ScatterDiv(*, ref, indices, updates, use_locking=False, name=None):
    """The op ScatterDiv, with no conversions but those of its record."""
def ScatterMax(*, ref, indices, updates, use_locking=False, name=None):
    """The op ScatterMax, with no conversions but those of its record."""
def ScatterMin(*, ref, indices, updates, use_locking=False, name=None):
    """The op ScatterMin, with no conversions but those of its record."""
def ScatterMul(*, ref, indices, updates, use_locking=False, name=None):
    """The op ScatterMul, with no conversions but those of its record."""
def ScatterNd(*, indices, updates, shape, name=None):
    """The op ScatterNd, with no conversions but those of its record."""
def ScatterNdAdd(*, ref, indices, updates, use_locking=False, name=None):
    """The op ScatterNdAdd, with no conversions but those of its record."""
def ScatterNdSub(*, ref, indices, updates, use_locking=False, name=None):
    """The op ScatterNdSub, with no conversions but those of its record."""
def ScatterNdUpdate(*, ref, indices, updates, use_locking=True, name=None):
    """The op ScatterNdUpdate, with no conversions but those of its record."""
def ScatterSub(*, ref, indices, updates, use_locking=False, name=None):
    """The op ScatterSub, with no conversions but those of its record."""
def ScatterUpdate(*, ref, indices, updates, use_locking=True, name=None):
    """The op ScatterUpdate, with no conversions but those of its record."""
def SegmentMax(*, data, segment_ids, name=None):
    """The op SegmentMax, with no conversions but those of its record."""
def SegmentMean(*, data, segment_ids, name=None):
    """The op SegmentMean, with no conversions but those of its record."""
def SegmentMin(*, data, segment_ids, name=None):
    """The op SegmentMin, with no conversions but those of its record."""
def SegmentProd(*, data, segment_ids, name=None):
    """The op SegmentProd, with no conversions but those of its record."""
def SegmentSum(*, data, segment_ids, name=None):
    """The op SegmentSum, with no conversions but those of its record."""
def Select(*, condition, x, y, name=None):
    """The op Select, with no conversions but those of its record."""
def SelectV2(*, condition, t, e, name=None):
    """The op SelectV2, with no conversions but those of its record."""
def SelfAdjointEigV2(*, input, compute_v=True, name=None):
    """The op SelfAdjointEigV2, with no conversions but those of its record."""
def Selu(*, features, name=None):
    """The op Selu, with no conversions but those of its record."""
def SeluGrad(*, gradients, outputs, name=None):
    """The op SeluGrad, with no conversions but those of its record."""
def SerializeManySparse(*, sparse_indices, sparse_values, sparse_shape, out_type=..., name=None):
    """The op SerializeManySparse, with no conversions but those of its record."""
def SerializeSparse(*, sparse_indices, sparse_values, sparse_shape, out_type=..., name=None):
    """The op SerializeSparse, with no conversions but those of its record."""
def SerializeTensor(*, tensor, name=None):
    """The op SerializeTensor, with no conversions but those of its record."""
def SetSize(*, set_indices, set_values, set_shape, validate_indices=True, name=None):
    """The op SetSize, with no conversions but those of its record."""
def Shape(*, input, out_type=..., name=None):
    """The op Shape, with no conversions but those of its record."""
def ShapeN(*, input, out_type=..., name=None):
    """The op ShapeN, with no conversions but those of its record."""
def ShardedFilename(*, basename, shard, num_shards, name=None):
    """The op ShardedFilename, with no conversions but those of its record."""
def ShardedFilespec(*, basename, num_shards, name=None):
    """The op ShardedFilespec, with no conversions but those of its record."""
def Sigmoid(*, x, name=None):
    """The op Sigmoid, with no conversions but those of its record."""
def SigmoidGrad(*, y, dy, name=None):
    """The op SigmoidGrad, with no conversions but those of its record."""
def Sign(*, x, name=None):
    """The op Sign, with no conversions but those of its record."""
def Sin(*, x, name=None):
    """The op Sin, with no conversions but those of its record."""
def Sinh(*, x, name=None):
    """The op Sinh, with no conversions but those of its record."""
def Size(*, input, out_type=..., name=None):
    """The op Size, with no conversions but those of its record."""
def Slice(*, input, begin, size, name=None):
    """The op Slice, with no conversions but those of its record."""
def Snapshot(*, input, name=None):
    """The op Snapshot, with no conversions but those of its record."""
def SobolSample(*, axis, num_results, skip, dtype=..., name=None):
    """The op SobolSample, with no conversions but those of its record."""
def Softmax(*, logits, name=None):
    """The op Softmax, with no conversions but those of its record."""
def SoftmaxCrossEntropyWithLogits(*, features, labels, name=None):
    """The op SoftmaxCrossEntropyWithLogits, with no conversions but those of its record."""
def Softplus(*, features, name=None):
    """The op Softplus, with no conversions but those of its record."""
def SoftplusGrad(*, gradients, features, name=None):
    """The op SoftplusGrad, with no conversions but those of its record."""
def Softsign(*, features, name=None):
    """The op Softsign, with no conversions but those of its record."""
def SoftsignGrad(*, gradients, features, name=None):
    """The op SoftsignGrad, with no conversions but those of its record."""
def SpaceToBatchND(*, input, block_shape, paddings, name=None):
    """The op SpaceToBatchND, with no conversions but those of its record."""
def SpaceToDepth(*, input, block_size, data_format='NHWC', name=None):
    """The op SpaceToDepth, with no conversions but those of its record."""
def SparseAdd(*, a_indices, a_values, a_shape, b_indices, b_values, b_shape, thresh, name=None):
    """The op SparseAdd, with no conversions but those of its record."""
def SparseAddGrad(*, backprop_val_grad, a_indices, b_indices, sum_indices, name=None):
    """The op SparseAddGrad, with no conversions but those of its record."""
def SparseApplyAdadelta(*, var, accum, accum_update, lr, rho, epsilon, grad, indices, use_locking=False, name=None):
    """The op SparseApplyAdadelta, with no conversions but those of its record."""
def SparseApplyAdagrad(*, var, accum, lr, grad, indices, use_locking=False, update_slots=True, name=None):
    """The op SparseApplyAdagrad, with no conversions but those of its record."""
def SparseApplyAdagradDA(*, var, gradient_accumulator, gradient_squared_accumulator, grad, indices, lr, l1, l2, global_step, use_locking=False, name=None):
    """The op SparseApplyAdagradDA, with no conversions but those of its record."""
def SparseApplyCenteredRMSProp(*, var, mg, ms, mom, lr, rho, momentum, epsilon, grad, indices, use_locking=False, name=None):
    """The op SparseApplyCenteredRMSProp, with no conversions but those of its record."""
def SparseApplyFtrl(*, var, accum, linear, grad, indices, lr, l1, l2, lr_power, use_locking=False, name=None):
    """The op SparseApplyFtrl, with no conversions but those of its record."""
def SparseApplyFtrlV2(*, var, accum, linear, grad, indices, lr, l1, l2, l2_shrinkage, lr_power, use_locking=False, name=None):
    """The op SparseApplyFtrlV2, with no conversions but those of its record."""
def SparseApplyKerasAdagrad(*, var, accum, lr, epsilon, grad, indices, use_locking=False, inside=False, name=None):
    """The op SparseApplyKerasAdagrad, with no conversions but those of its record."""
def SparseApplyKerasMomentum(*, var, accum, lr, grad, indices, momentum, use_locking=False, use_nesterov=False, name=None):
    """The op SparseApplyKerasMomentum, with no conversions but those of its record."""
def SparseApplyMomentum(*, var, accum, lr, grad, indices, momentum, use_locking=False, use_nesterov=False, name=None):
    """The op SparseApplyMomentum, with no conversions but those of its record."""
def SparseApplyProximalAdagrad(*, var, accum, lr, l1, l2, grad, indices, use_locking=False, name=None):
    """The op SparseApplyProximalAdagrad, with no conversions but those of its record."""
def SparseApplyProximalGradientDescent(*, var, alpha, l1, l2, grad, indices, use_locking=False, name=None):
    """The op SparseApplyProximalGradientDescent, with no conversions but those of its record."""
def SparseApplyRMSProp(*, var, ms, mom, lr, rho, momentum, epsilon, grad, indices, use_locking=False, name=None):
    """The op SparseApplyRMSProp, with no conversions but those of its record."""
def SparseDenseCwiseAdd(*, sp_indices, sp_values, sp_shape, dense, name=None):
    """The op SparseDenseCwiseAdd, with no conversions but those of its record."""
def SparseDenseCwiseDiv(*, sp_indices, sp_values, sp_shape, dense, name=None):
    """The op SparseDenseCwiseDiv, with no conversions but those of its record."""
def SparseDenseCwiseMul(*, sp_indices, sp_values, sp_shape, dense, name=None):
    """The op SparseDenseCwiseMul, with no conversions but those of its record."""
def SparseFillEmptyRows(*, indices, values, dense_shape, default_value, name=None):
    """The op SparseFillEmptyRows, with no conversions but those of its record."""
def SparseReduceMax(*, input_indices, input_values, input_shape, reduction_axes, keep_dims=False, name=None):
    """The op SparseReduceMax, with no conversions but those of its record."""
def SparseReduceMaxSparse(*, input_indices, input_values, input_shape, reduction_axes, keep_dims=False, name=None):
    """The op SparseReduceMaxSparse, with no conversions but those of its record."""
def SparseReduceSum(*, input_indices, input_values, input_shape, reduction_axes, keep_dims=False, name=None):
    """The op SparseReduceSum, with no conversions but those of its record."""
def SparseReduceSumSparse(*, input_indices, input_values, input_shape, reduction_axes, keep_dims=False, name=None):
    """The op SparseReduceSumSparse, with no conversions but those of its record."""
def SparseReorder(*, input_indices, input_values, input_shape, name=None):
    """The op SparseReorder, with no conversions but those of its record."""
def SparseReshape(*, input_indices, input_shape, new_shape, name=None):
    """The op SparseReshape, with no conversions but those of its record."""
def SparseSegmentMean(*, data, indices, segment_ids, name=None):
    """The op SparseSegmentMean, with no conversions but those of its record."""
def SparseSegmentMeanWithNumSegments(*, data, indices, segment_ids, num_segments, name=None):
    """The op SparseSegmentMeanWithNumSegments, with no conversions but those of its record."""
def SparseSegmentSqrtN(*, data, indices, segment_ids, name=None):
    """The op SparseSegmentSqrtN, with no conversions but those of its record."""
def SparseSegmentSqrtNWithNumSegments(*, data, indices, segment_ids, num_segments, name=None):
    """The op SparseSegmentSqrtNWithNumSegments, with no conversions but those of its record."""
def SparseSegmentSum(*, data, indices, segment_ids, name=None):
    """The op SparseSegmentSum, with no conversions but those of its record."""
def SparseSegmentSumWithNumSegments(*, data, indices, segment_ids, num_segments, name=None):
    """The op SparseSegmentSumWithNumSegments, with no conversions but those of its record."""
def SparseSlice(*, indices, values, shape, start, size, name=None):
    """The op SparseSlice, with no conversions but those of its record."""
def SparseSoftmax(*, sp_indices, sp_values, sp_shape, name=None):
    """The op SparseSoftmax, with no conversions but those of its record."""
def SparseSoftmaxCrossEntropyWithLogits(*, features, labels, name=None):
    """The op SparseSoftmaxCrossEntropyWithLogits, with no conversions but those of its record."""
def SparseSparseMaximum(*, a_indices, a_values, a_shape, b_indices, b_values, b_shape, name=None):
    """The op SparseSparseMaximum, with no conversions but those of its record."""
def SparseSparseMinimum(*, a_indices, a_values, a_shape, b_indices, b_values, b_shape, name=None):
    """The op SparseSparseMinimum, with no conversions but those of its record."""
def SparseSplit(*, axis, indices, values, shape, num_split, Tout, name=None):
    """The op SparseSplit, with no conversions but those of its record."""
def SparseTensorDenseAdd(*, a_indices, a_values, a_shape, b, name=None):
    """The op SparseTensorDenseAdd, with no conversions but those of its record."""
def SparseTensorDenseMatMul(*, a_indices, a_values, a_shape, b, adjoint_a=False, adjoint_b=False, name=None):
    """The op SparseTensorDenseMatMul, with no conversions but those of its record."""
def SparseToDense(*, sparse_indices, output_shape, sparse_values, default_value, validate_indices=True, name=None):
    """The op SparseToDense, with no conversions but those of its record."""
def SparseToSparseSetOperation(*, set1_indices, set1_values, set1_shape, set2_indices, set2_values, set2_shape, set_operation, validate_indices=True, name=None):
    """The op SparseToSparseSetOperation, with no conversions but those of its record."""
def Spence(*, x, name=None):
    """The op Spence, with no conversions but those of its record."""
def Split(*, axis, value, num_split, name=None):
    """The op Split, with no conversions but those of its record."""
def SplitV(*, value, size_splits, axis, num_split, name=None):
    """The op SplitV, with no conversions but those of its record."""
def Sqrt(*, x, name=None):
    """The op Sqrt, with no conversions but those of its record."""
def SqrtGrad(*, y, dy, name=None):
    """The op SqrtGrad, with no conversions but those of its record."""
def Square(*, x, name=None):
    """The op Square, with no conversions but those of its record."""
def SquaredDifference(*, x, y, name=None):
    """The op SquaredDifference, with no conversions but those of its record."""
def Squeeze(*, input, squeeze_dims=..., name=None):
    """The op Squeeze, with no conversions but those of its record."""
def StatelessMultinomial(*, logits, num_samples, seed, output_dtype=..., name=None):
    """The op StatelessMultinomial, with no conversions but those of its record."""
def StatelessRandomBinomial(*, shape, seed, counts, probs, dtype=..., name=None):
    """The op StatelessRandomBinomial, with no conversions but those of its record."""
def StatelessRandomGammaV2(*, shape, seed, alpha, name=None):
    """The op StatelessRandomGammaV2, with no conversions but those of its record."""
def StatelessRandomGetKeyCounter(*, seed, name=None):
    """The op StatelessRandomGetKeyCounter, with no conversions but those of its record."""
def StatelessRandomNormal(*, shape, seed, dtype=..., name=None):
    """The op StatelessRandomNormal, with no conversions but those of its record."""
def StatelessRandomNormalV2(*, shape, key, counter, alg, dtype=..., name=None):
    """The op StatelessRandomNormalV2, with no conversions but those of its record."""
def StatelessRandomPoisson(*, shape, seed, lam, dtype, name=None):
    """The op StatelessRandomPoisson, with no conversions but those of its record."""
def StatelessRandomUniform(*, shape, seed, dtype=..., name=None):
    """The op StatelessRandomUniform, with no conversions but those of its record."""
def StatelessRandomUniformFullInt(*, shape, seed, dtype=..., name=None):
    """The op StatelessRandomUniformFullInt, with no conversions but those of its record."""
def StatelessRandomUniformFullIntV2(*, shape, key, counter, alg, dtype=..., name=None):
    """The op StatelessRandomUniformFullIntV2, with no conversions but those of its record."""
def StatelessRandomUniformInt(*, shape, seed, minval, maxval, name=None):
    """The op StatelessRandomUniformInt, with no conversions but those of its record."""
def StatelessRandomUniformIntV2(*, shape, key, counter, alg, minval, maxval, name=None):
    """The op StatelessRandomUniformIntV2, with no conversions but those of its record."""
def StatelessRandomUniformV2(*, shape, key, counter, alg, dtype=..., name=None):
    """The op StatelessRandomUniformV2, with no conversions but those of its record."""
def StatelessSampleDistortedBoundingBox(*, image_size, bounding_boxes, min_object_covered, seed, aspect_ratio_range=..., area_range=..., max_attempts=100, use_image_if_no_bounding_boxes=False, name=None):
    """The op StatelessSampleDistortedBoundingBox, with no conversions but those of its record."""
def StatelessShuffle(*, value, key, counter, alg, name=None):
    """The op StatelessShuffle, with no conversions but those of its record."""
def StatelessTruncatedNormal(*, shape, seed, dtype=..., name=None):
    """The op StatelessTruncatedNormal, with no conversions but those of its record."""
def StatelessTruncatedNormalV2(*, shape, key, counter, alg, dtype=..., name=None):
    """The op StatelessTruncatedNormalV2, with no conversions but those of its record."""
def StaticRegexFullMatch(*, input, pattern, name=None):
    """The op StaticRegexFullMatch, with no conversions but those of its record."""
def StaticRegexReplace(*, input, pattern, rewrite, replace_global=True, name=None):
    """The op StaticRegexReplace, with no conversions but those of its record."""
def StopGradient(*, input, name=None):
    """The op StopGradient, with no conversions but those of its record."""
def StridedSlice(*, input, begin, end, strides, begin_mask=0, end_mask=0, ellipsis_mask=0, new_axis_mask=0, shrink_axis_mask=0, name=None):
    """The op StridedSlice, with no conversions but those of its record."""
def StridedSliceAssign(*, ref, begin, end, strides, value, begin_mask=0, end_mask=0, ellipsis_mask=0, new_axis_mask=0, shrink_axis_mask=0, name=None):
    """The op StridedSliceAssign, with no conversions but those of its record."""
def StridedSliceGrad(*, shape, begin, end, strides, dy, begin_mask=0, end_mask=0, ellipsis_mask=0, new_axis_mask=0, shrink_axis_mask=0, name=None):
    """The op StridedSliceGrad, with no conversions but those of its record."""
def StringFormat(*, inputs, template='%s', placeholder='%s', summarize=3, name=None):
    """The op StringFormat, with no conversions but those of its record."""
def StringJoin(*, inputs, separator='', name=None):
    """The op StringJoin, with no conversions but those of its record."""
def StringLength(*, input, unit='BYTE', name=None):
    """The op StringLength, with no conversions but those of its record."""
def StringLower(*, input, encoding='', name=None):
    """The op StringLower, with no conversions but those of its record."""
def StringNGrams(*, data, data_splits, separator, ngram_widths, left_pad, right_pad, pad_width, preserve_short_sequences, name=None):
    """The op StringNGrams, with no conversions but those of its record."""
def StringSplit(*, input, delimiter, skip_empty=True, name=None):
    """The op StringSplit, with no conversions but those of its record."""
def StringSplitV2(*, input, sep, maxsplit=-1, name=None):
    """The op StringSplitV2, with no conversions but those of its record."""
def StringStrip(*, input, name=None):
    """The op StringStrip, with no conversions but those of its record."""
def StringToHashBucket(*, string_tensor, num_buckets, name=None):
    """The op StringToHashBucket, with no conversions but those of its record."""
def StringToHashBucketFast(*, input, num_buckets, name=None):
    """The op StringToHashBucketFast, with no conversions but those of its record."""
def StringToHashBucketStrong(*, input, num_buckets, key, name=None):
    """The op StringToHashBucketStrong, with no conversions but those of its record."""
def StringToNumber(*, string_tensor, out_type=..., name=None):
    """The op StringToNumber, with no conversions but those of its record."""
def StringUpper(*, input, encoding='', name=None):
    """The op StringUpper, with no conversions but those of its record."""
def Sub(*, x, y, name=None):
    """The op Sub, with no conversions but those of its record."""
def Substr(*, input, pos, len, unit='BYTE', name=None):
    """The op Substr, with no conversions but those of its record."""
def Sum(*, input, axis, keep_dims=False, name=None):
    """The op Sum, with no conversions but those of its record."""
def Svd(*, input, compute_uv=True, full_matrices=False, name=None):
    """The op Svd, with no conversions but those of its record."""
def TFRecordReaderV2(*, compression_type='', container='', shared_name='', name=None):
    """The op TFRecordReaderV2, with no conversions but those of its record."""
def Tan(*, x, name=None):
    """The op Tan, with no conversions but those of its record."""
def Tanh(*, x, name=None):
    """The op Tanh, with no conversions but those of its record."""
def TanhGrad(*, y, dy, name=None):
    """The op TanhGrad, with no conversions but those of its record."""
def TensorScatterAdd(*, tensor, indices, updates, name=None):
    """The op TensorScatterAdd, with no conversions but those of its record."""
def TensorScatterMax(*, tensor, indices, updates, name=None):
    """The op TensorScatterMax, with no conversions but those of its record."""
def TensorScatterMin(*, tensor, indices, updates, name=None):
    """The op TensorScatterMin, with no conversions but those of its record."""
def TensorScatterSub(*, tensor, indices, updates, name=None):
    """The op TensorScatterSub, with no conversions but those of its record."""
def TensorScatterUpdate(*, tensor, indices, updates, name=None):
    """The op TensorScatterUpdate, with no conversions but those of its record."""
def TensorSummaryV2(*, tag, tensor, serialized_summary_metadata, name=None):
    """The op TensorSummaryV2, with no conversions but those of its record."""
def TextLineReaderV2(*, skip_header_lines=0, container='', shared_name='', name=None):
    """The op TextLineReaderV2, with no conversions but those of its record."""
def Tile(*, input, multiples, name=None):
    """The op Tile, with no conversions but those of its record."""
def Timestamp(*, name=None):
    """The op Timestamp, with no conversions but those of its record."""
def TopKV2(*, input, k, sorted=True, name=None):
    """The op TopKV2, with no conversions but those of its record."""
def Transpose(*, x, perm, name=None):
    """The op Transpose, with no conversions but those of its record."""
def TridiagonalSolve(*, diagonals, rhs, partial_pivoting=True, name=None):
    """The op TridiagonalSolve, with no conversions but those of its record."""
def TruncateDiv(*, x, y, name=None):
    """The op TruncateDiv, with no conversions but those of its record."""
def TruncateMod(*, x, y, name=None):
    """The op TruncateMod, with no conversions but those of its record."""
def TruncatedNormal(*, shape, dtype, seed=0, seed2=0, name=None):
    """The op TruncatedNormal, with no conversions but those of its record."""
def UnicodeDecode(*, input, input_encoding, errors='replace', replacement_char=65533, replace_control_characters=False, Tsplits=..., name=None):
    """The op UnicodeDecode, with no conversions but those of its record."""
def UnicodeDecodeWithOffsets(*, input, input_encoding, errors='replace', replacement_char=65533, replace_control_characters=False, Tsplits=..., name=None):
    """The op UnicodeDecodeWithOffsets, with no conversions but those of its record."""
def UnicodeEncode(*, input_values, input_splits, errors='replace', output_encoding, replacement_char=65533, name=None):
    """The op UnicodeEncode, with no conversions but those of its record."""
def UnicodeScript(*, input, name=None):
    """The op UnicodeScript, with no conversions but those of its record."""
def UnicodeTranscode(*, input, output_encoding, input_encoding, errors='replace', replacement_char=65533, replace_control_characters=False, name=None):
    """The op UnicodeTranscode, with no conversions but those of its record."""
def UniformCandidateSampler(*, true_classes, num_true, num_sampled, unique, range_max, seed=0, seed2=0, name=None):
    """The op UniformCandidateSampler, with no conversions but those of its record."""
def Unique(*, x, out_idx=..., name=None):
    """The op Unique, with no conversions but those of its record."""
def UniqueWithCounts(*, x, out_idx=..., name=None):
    """The op UniqueWithCounts, with no conversions but those of its record."""
def Unpack(*, value, num, axis=0, name=None):
    """The op Unpack, with no conversions but those of its record."""
def UnravelIndex(*, indices, dims, name=None):
    """The op UnravelIndex, with no conversions but those of its record."""
def UnsortedSegmentJoin(*, inputs, segment_ids, num_segments, separator='', name=None):
    """The op UnsortedSegmentJoin, with no conversions but those of its record."""
def UnsortedSegmentMax(*, data, segment_ids, num_segments, name=None):
    """The op UnsortedSegmentMax, with no conversions but those of its record."""
def UnsortedSegmentMin(*, data, segment_ids, num_segments, name=None):
    """The op UnsortedSegmentMin, with no conversions but those of its record."""
def UnsortedSegmentProd(*, data, segment_ids, num_segments, name=None):
    """The op UnsortedSegmentProd, with no conversions but those of its record."""
def UnsortedSegmentSum(*, data, segment_ids, num_segments, name=None):
    """The op UnsortedSegmentSum, with no conversions but those of its record."""
def UpperBound(*, sorted_inputs, values, out_type=..., name=None):
    """The op UpperBound, with no conversions but those of its record."""
def VariableV2(*, dtype, shape=None, name=None):
    """The op VariableV2, with no conversions but those of its record."""
def Where(*, condition, name=None):
    """The op Where, with no conversions but those of its record."""
def WholeFileReaderV2(*, container='', shared_name='', name=None):
    """The op WholeFileReaderV2, with no conversions but those of its record."""
def WriteFile(*, filename, contents, name=None):
    """The op WriteFile, with no conversions but those of its record."""
def WriteRawProtoSummary(*, writer, step, tensor, name=None):
    """The op WriteRawProtoSummary, with no conversions but those of its record."""
def Xdivy(*, x, y, name=None):
    """The op Xdivy, with no conversions but those of its record."""
def Xlog1py(*, x, y, name=None):
    """The op Xlog1py, with no conversions but those of its record."""
def Xlogy(*, x, y, name=None):
    """The op Xlogy, with no conversions but those of its record."""
def ZerosLike(*, x, name=None):
    """The op ZerosLike, with no conversions but those of its record."""
def Zeta(*, x, q, name=None):
    """The op Zeta, with no conversions but those of its record."""
