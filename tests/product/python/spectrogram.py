"""Runs the spectrogram sample, whose file is the argument, as a user would."""

import subprocess
import sys
import tempfile
import unittest
import wave
from pathlib import Path

import numpy as np

PROGRAM = sys.argv.pop()
SPEECH = Path("/usr/share/sounds/alsa/Front_Center.wav")


def amplitudes(samples, size, hop):
    window = np.hanning(size + 1)[:-1]
    frames = np.lib.stride_tricks.sliding_window_view(samples.astype(float), size)[::hop]
    return np.abs(np.fft.rfft(frames * window * 2 / window.sum()))


class Spectrogram(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def call(self, *arguments):
        return subprocess.run(
            [PROGRAM, *arguments], cwd=self.folder, capture_output=True, text=True
        )

    def agrees(self, expected, *arguments):
        done = self.call("--save", "levels.npy", *arguments)
        if "install libsndfile" in done.stderr:
            self.skipTest("built without libsndfile")
        self.assertEqual(done.returncode, 0, done.stderr)
        actual = 10 ** (np.load(self.folder / "levels.npy").astype(float) / 20)
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6 * expected.max())
        if "no picture" not in done.stdout:
            self.assertEqual((self.folder / "spectrogram.png").read_bytes()[1:4], b"PNG")

    def refuses(self, cause, *arguments):
        done = self.call(*arguments)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, rf"\Aspectrogram: .*{cause}.*\n\Z")

    @unittest.skipUnless(SPEECH.exists(), "alsa-utils is not installed")
    def test_speech(self):
        with wave.open(str(SPEECH)) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
        self.agrees(amplitudes(samples, 1024, 256), SPEECH)
        self.agrees(amplitudes(samples, 1024, 256), SPEECH, "--batch-size", "100")

    def test_stereo_integers_either_way_round(self):
        stereo = np.random.default_rng(0).integers(-9000, 9000, (5000, 2), np.int16)
        for layout in (stereo, stereo.T):
            np.save(self.folder / "x.npy", layout)
            self.agrees(amplitudes(stereo.mean(1), 301, 77), "--size=301", "x.npy", "--hop", "77")

    def test_faint_and_loud_tones(self) -> None:
        for amplitude in (1e-21, 1e30):
            tone = (amplitude * np.sin(0.3 * np.arange(4000))).astype(np.float32)
            np.save(self.folder / "x.npy", tone)
            self.agrees(amplitudes(tone, 1024, 256), "x.npy")

    def test_silence_is_a_warning(self) -> None:
        np.save(self.folder / "x.npy", np.zeros(4000))
        done = self.call("x.npy")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("warning: every frame is silent", done.stderr)
        self.assertNotIn("ok:", done.stdout)

    def test_bad_files(self):
        for cause, values in {
            "fewer than a frame": np.zeros(10),
            "no samples": np.zeros(0),
            "complex128": np.zeros(2000, complex),
            "sample 1 is not finite": np.array([0, np.nan] * 1000),
        }.items():
            np.save(self.folder / "x.npy", values)
            self.refuses(cause, "x.npy")
        (self.folder / "notes.wav").write_text("not a recording")
        self.refuses("cannot read 'notes.wav'", "notes.wav")
        self.refuses("No such file", "absent.npy")
        if "no picture" not in self.call().stdout:
            self.refuses("cannot write 'absent/x.png'", "--out", "absent/x.png")

    def test_a_name_in_any_encoding_is_a_title(self):
        tone = np.sin(0.3 * np.arange(4000))
        for name in ("größe.npy", "gr\udcf6\udcdfe.npy"):
            np.save(self.folder / name, tone)
            self.agrees(amplitudes(tone, 1024, 256), name)

    def test_an_empty_value_takes_no_other_word(self):
        done = self.call("--save=", "--size", "256")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("129 frequencies", done.stdout)

    def test_bad_options(self):
        self.refuses("--batch-size must be a whole number from 1 up, not '0'", "--batch-size", "0")
        self.refuses("--size must be", "--size", "1k")
        self.refuses("--rate must be", "--rate", "nan")
        self.refuses("--hop: .* missing", "--hop")
        self.refuses("not expected: --colour", "--colour")
        self.refuses("--out: it needs a value", "--out", "--save", "x.npy")
        self.assertIn("--batch-size N", self.call("--help").stdout)


unittest.main()
