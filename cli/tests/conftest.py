"""Each test runs the program in a folder of its own."""

import os
import subprocess

import numpy as np
import pytest


class Program:
    def __init__(self, folder):
        self.folder = folder
        self.path = os.environ["EINLOOM_PROGRAM"]

    def save(self, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)

    def load(self, name):
        return np.load(self.folder / f"{name}.npy")

    def start(self, *arguments, **keywords):
        return subprocess.Popen([self.path, *arguments], cwd=self.folder, **keywords)

    def run(self, *arguments, **keywords):
        return subprocess.run(
            [self.path, *arguments],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=120,
            **keywords,
        )

    def output(self, *arguments, **keywords):
        done = self.run(*arguments, **keywords)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def refusal(self, *arguments, **keywords):
        done = self.run(*arguments, **keywords)
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path)
