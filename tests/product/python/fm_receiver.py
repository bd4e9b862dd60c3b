"""Runs the FM receiver, whose file is the argument, and holds its sound against SciPy's."""

import json
import subprocess
import sys
import tempfile
import unittest
import wave
from pathlib import Path

import numpy as np
from scipy import signal

PROGRAM = sys.argv.pop()
RATE, OFFSET = 1_024_000, -250_000
TIMES = np.arange(50_001) / RATE
STATION = 0.7 * np.exp(2j * np.pi * OFFSET * TIMES + 20j * np.sin(2 * np.pi * 2000 * TIMES))
PAIRS = STATION.view(float)
GLOBAL = {"core:datatype": "cf32_le", "core:sample_rate": RATE, "core:version": "1.0.0"}


def received(pairs):
    """The sound at 51,200 Hz, in one piece and in float64."""
    tuned = pairs.astype(float).view(complex) * np.exp(-2j * np.pi * OFFSET * TIMES)
    channel = signal.lfilter(signal.firwin(129, 100e3, fs=RATE), 1, tuned)[::4]
    sound = np.angle(channel[1:] * channel[:-1].conj()) * 256e3 / (2 * np.pi * 75e3)
    pole = np.exp(-1 / (75e-6 * 256e3))
    flat = signal.lfilter([1 - pole], [1, -pole], np.r_[0, sound])
    return signal.lfilter(signal.firwin(161, 16e3, fs=256e3), 1, flat)[::5]


class Receiver(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        PAIRS.astype("<f4").tofile(self.folder / "x.sigmf-data")

    def describe(self, changes, **parts):
        text = json.dumps({"global": GLOBAL | changes, "captures": [], **parts}, indent=2)
        (self.folder / "x.sigmf-meta").write_text(text)
        return text

    def call(self, *arguments):
        command = [PROGRAM, f"--offset={OFFSET}", "--block=20000", "--save=y.npy", *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def agrees(self, pairs, *arguments):
        done = self.call(*arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        np.testing.assert_allclose(np.load(self.folder / "y.npy"), received(pairs), atol=1e-5)
        return done

    def refuses(self, cause, *arguments):
        done = self.call(*arguments)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, rf"\Afm_receiver: .*{cause}.*\n\Z")

    def test_raw_recordings(self):
        for name, stored, centre in [
            ("x.cu8", np.round(127.5 + 127 * PAIRS).astype("u1"), 127.5),
            ("x.CS16", np.round(30000 * PAIRS).astype("<i2"), 0),
            ("x.cf32", PAIRS.astype("<f4"), 0),
        ]:
            (self.folder / name).write_bytes(stored.tobytes() + b"\0")
            done = self.agrees(stored - centre, name, "--rate", "1.024e6")
            self.assertIn("the last sample is cut short", done.stderr)

    def test_the_wav_file(self):
        self.describe({})
        if "no audio" in self.agrees(PAIRS, "x").stdout:
            self.skipTest("built without libsndfile")
        with wave.open(str(self.folder / "fm_receiver.wav")) as file:
            self.assertEqual(file.getframerate(), 51200)
            sound = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
        np.testing.assert_allclose(sound, received(PAIRS), atol=1e-5 + 1 / 32768)

    def test_metadata_as_people_save_it(self):
        text = self.describe({"core:sample_rate": "1.024e6", "core:num_channels": None})
        edited = "\ufeff// Größe\r\n" + text.replace("\n", "\r\n")
        (self.folder / "x.sigmf-meta").write_bytes(edited.encode())
        self.agrees(PAIRS, "x.sigmf-data")

    def test_a_dataset_in_another_file(self):
        stored = np.round(30000 * PAIRS).astype(">i2")
        (self.folder / "other.bin").write_bytes(b"header" + stored.tobytes() + b"trailing")
        self.describe(
            {"core:datatype": "ci16_be", "core:dataset": "other.bin", "core:trailing_bytes": 8},
            captures=[{"core:sample_start": 0, "core:header_bytes": 6}],
        )
        self.agrees(stored, "x.sigmf-meta")

    def test_bad_metadata(self):
        self.refuses("x.sigmf-meta': No such file", "x.sigmf-data")
        for cause, changes in {
            'lacks "core:sample_rate"': {"core:sample_rate": None},
            'lacks "core:datatype"': {"core:datatype": None},
            '"core:sample_rate" must be a number': {"core:sample_rate": "2,4 MHz"},
            "'rf32_le' is no type of I/Q": {"core:datatype": "rf32_le"},
            "only one channel": {"core:num_channels": 2},
            "the rate is 48000": {"core:sample_rate": 48000},
        }.items():
            self.describe(changes)
            self.refuses(cause, "x.sigmf-meta")
        for cause, text in {"not JSON.*line 1": '{"global": {},}', '"global"': "[]"}.items():
            (self.folder / "x.sigmf-meta").write_text(text)
            self.refuses(cause, "x.sigmf-meta")

    def test_bad_recordings(self):
        np.array([0, 0, np.nan, 0], "<f4").tofile(self.folder / "x.cf32")
        self.refuses("give --rate", "x.cf32")
        self.refuses("sample 1 is not finite", "x.cf32", "--rate=1e6")
        self.refuses("outside the recording", "x.cf32", "--rate=3e5")
        self.refuses("would be overwritten", "x.cf32", "--rate=1e6", "--audio=./x.cf32")
        (self.folder / "x.iq").touch()
        self.refuses("give --format", "x.iq")
        self.refuses("no samples", "x.iq", "--format=cu8", "--rate=1e6")


unittest.main()
