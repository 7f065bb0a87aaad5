# Written by `python -m tools.stubs`.
"""tf.signal"""
from numbatf._made import signal as _in_signal
from numbatf.ops.maths.fourier import fft as fft
from numbatf.ops.maths.fourier import fft2d as fft2d
from numbatf.ops.maths.fourier import fft3d as fft3d
from numbatf.ops.maths.fourier import ifft as ifft
from numbatf.ops.maths.fourier import ifft2d as ifft2d
from numbatf.ops.maths.fourier import ifft3d as ifft3d
from numbatf.ops.maths.fourier import irfft as irfft
from numbatf.ops.maths.fourier import irfft2d as irfft2d
from numbatf.ops.maths.fourier import irfft3d as irfft3d
from numbatf.ops.maths.fourier import rfft as rfft
from numbatf.ops.maths.fourier import rfft2d as rfft2d
from numbatf.ops.maths.fourier import rfft3d as rfft3d
from numbatf.ops.sound.frames import frame as frame
from numbatf.ops.sound.frames import inverse_mdct as inverse_mdct
from numbatf.ops.sound.frames import inverse_stft as inverse_stft
from numbatf.ops.sound.frames import inverse_stft_window_fn as inverse_stft_window_fn
from numbatf.ops.sound.frames import mdct as mdct
from numbatf.ops.sound.frames import overlap_and_add as overlap_and_add
from numbatf.ops.sound.frames import stft as stft
from numbatf.ops.sound.spectra import dct as dct
from numbatf.ops.sound.spectra import fftshift as fftshift
from numbatf.ops.sound.spectra import idct as idct
from numbatf.ops.sound.spectra import ifftshift as ifftshift
from numbatf.ops.sound.spectra import linear_to_mel_weight_matrix as linear_to_mel_weight_matrix
from numbatf.ops.sound.spectra import mfccs_from_log_mel_spectrograms as mfccs_from_log_mel_spectrograms
from numbatf.ops.sound.windows import hamming_window as hamming_window
from numbatf.ops.sound.windows import hann_window as hann_window
from numbatf.ops.sound.windows import kaiser_bessel_derived_window as kaiser_bessel_derived_window
from numbatf.ops.sound.windows import kaiser_window as kaiser_window
from numbatf.ops.sound.windows import vorbis_window as vorbis_window
fftnd = _in_signal.fftnd
ifftnd = _in_signal.ifftnd
irfftnd = _in_signal.irfftnd
rfftnd = _in_signal.rfftnd
