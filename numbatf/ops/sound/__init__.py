"""Sound and other signals: windows, frames, spectra and WAV files."""
