"""tf.signal and tf.audio, run eagerly."""

from tests.oracle.cases.v2_arrays import slopes
from tests.oracle.cases.v2_neural import waves
from tests.oracle.harness import eager, raised

SOUND = waves(2, 21)


@eager(tolerance=10)
def windows(tf):
    signal = tf.signal
    cosines = signal.hann_window, signal.hamming_window
    found = [window(n, flag) for window in cosines for n in (1, 6, 7) for flag in (True, False)]
    others = signal.kaiser_window, signal.kaiser_bessel_derived_window, signal.vorbis_window
    return found + [window(8) for window in others]


@eager
def frames(tf):
    frame = tf.signal.frame
    found = frame(SOUND, 8, 5), frame(SOUND, 8, 5, True, 3), frame(SOUND, 3, 1, True, axis=0)
    return found, frame(SOUND, 30, 2), tf.signal.overlap_and_add(found[0], 3)


@eager(tolerance=10)
def short_time_transform(tf):
    signal = tf.signal
    spectra, slope = slopes(tf, lambda x: signal.stft(x, 6, 3, pad_end=True), SOUND)
    undoing = signal.inverse_stft_window_fn(3)
    return spectra, slope, signal.inverse_stft(spectra, 6, 3, window_fn=undoing)


@eager(tolerance=10)
def cosine_transforms(tf):
    dct, x = tf.signal.dct, SOUND[:, :5]
    found = [dct(x, kind, norm=norm) for kind in (2, 3, 4) for norm in (None, "ortho")]
    return found, dct(x, 1), dct(x, n=7), tf.signal.idct(x), raised(lambda: dct(x, 5))


@eager(tolerance=10)
def lapped_transforms(tf):
    options = [{}, {"norm": "ortho"}, {"window_fn": None}]
    found = [tf.signal.mdct(SOUND, 8, **own) for own in options]
    return found, [tf.signal.inverse_mdct(found[0], **own) for own in options]


@eager(tolerance=10)
def mel_scale(tf):
    weights = tf.signal.linear_to_mel_weight_matrix(4, 17, 16000, 0.0, 7000.0)
    return weights, tf.signal.mfccs_from_log_mel_spectrograms(SOUND)


eager("shifts", lambda tf: [tf.signal.fftshift(SOUND), tf.signal.ifftshift(SOUND, -1)])


@eager
def wav_files(tf):
    file = tf.audio.encode_wav(SOUND.T * 1.2, 8000)
    decoded = [tf.audio.decode_wav(file, *wanted) for wanted in ((), (1, 30), (3, 2))]
    return (
        file,
        decoded,
        [raised(lambda x=x: tf.audio.decode_wav(x)) for x in ("no", file.numpy()[:50])],
    )


@eager
def static_shapes(tf):
    """A layer that follows needs all the sizes but the batch's."""
    signal, found = tf.signal, []

    @tf.function(input_signature=[tf.TensorSpec([None, 400]), tf.TensorSpec([None, None])])
    def build(x, free):
        spectra = signal.stft(x, 63, 32)
        mel = abs(spectra) @ signal.linear_to_mel_weight_matrix(8, spectra.shape[-1])
        ragged = tf.RaggedTensor.from_tensor(x[..., None], tf.shape(x)[:1])
        results = [
            spectra,
            signal.stft(free, 63, 32, pad_end=True),
            signal.stft(x, 63, 32, pad_end=True),
            signal.inverse_stft(spectra, 63, 32),
            signal.mfccs_from_log_mel_spectrograms(mel),
            signal.frame(x, 10, 5, axis=1),
            signal.mdct(x, 16),
            signal.fftshift(x),
            *(signal.dct(x, kind, 20) for kind in (1, 2, 3, 4)),
            tf.linspace(x, x, 3, axis=1),
            tf.nn.conv1d(x[:, None, :, None], tf.ones([3, 1, 2]), 1, "VALID"),
            tf.nn.experimental.stateless_dropout(x, 0.5, [1, 2]),
            tf.image.stateless_random_crop(x[..., None], [2, 3, 1], [1, 2]),
            tf.image.stateless_random_flip_left_right(x[..., None], [1, 2]),
            tf.vectorized_map(tf.sin, x),
            ragged.to_tensor(shape=[None, 7, 1]),
            tf.reduce_mean(ragged, 1),
            tf.io.decode_raw(tf.as_string(x), tf.int16, fixed_length=4),
        ]
        found.extend(y.shape for y in results)

    build.get_concrete_function()
    return found
