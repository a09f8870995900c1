"""Follows a page's examples in one folder, as its reader would."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

from tests.docs.pages import quaver_calls

PATIENCE_S = 240
# What the commands that later examples may need print once they serve.
SERVING = {"listen": "publishing on", "demo": "publishing on", "dashboard": "dashboard is at"}
COMPLAINT = re.compile(r"^(Traceback|error: |Usage: )", re.MULTILINE)


class Job:
    def __init__(self, example, folder, environment):
        self._example = example
        self._output = tempfile.NamedTemporaryFile("a+")  # noqa: SIM115
        interpreter = {"sh": ["bash", "-e", "-c"], "python": [sys.executable, "-u", "-c"]}
        self.process = subprocess.Popen(
            [*interpreter[example.language], example.code],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    @property
    def output(self):
        with open(self._output.name, errors="replace") as file:  # noqa: PTH123
            return file.read()

    def wait(self, seconds):
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)

    def wait_for(self, text):
        """Until it prints this. If it prints a complaint instead, until it ends."""
        deadline = time.monotonic() + PATIENCE_S / 2
        while self.process.poll() is None and time.monotonic() < deadline:
            if text in (output := self.output) and not COMPLAINT.search(output):
                return
            self.wait(0.05)
        self.check(None, 0)
        assert text in self.output, f"{self._example.place} never printed {text!r}"

    def check(self, *statuses):
        output = self.output
        fine = self.process.poll() in statuses and "Traceback" not in output
        assert fine, f"{self._example.place}: status {self.process.returncode}\n{output[-3000:]}"

    def stop(self):
        for how in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, how)
            self.wait(10)


class Reader:
    def __init__(self, folder, environment):
        self._folder = folder
        self._environment = environment
        self._jobs = []
        self._running = {}

    def follow(self, example):
        if example.how.startswith("save as "):
            path = self._folder / example.how.removeprefix("save as ")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(example.code)
        elif example.how == "background":
            self._leave_running(example)
        elif not example.how and example.language in ("sh", "python"):
            job = self._start(example)
            job.wait(PATIENCE_S)
            job.check(0)

    def finish(self):
        """What runs until stopped must have shown something, and not have failed."""
        for job in self._running.values():
            job.wait_for("\n")
            job.check(None, 0)

    def close(self):
        for job in reversed(self._jobs):
            job.stop()

    def _start(self, example):
        self._jobs.append(Job(example, self._folder, self._environment))
        return self._jobs[-1]

    def _leave_running(self, example):
        command = next(quaver_calls(example.code), [example.place])[0]
        if earlier := self._running.pop(command, None):
            earlier.check(None, 0)
            earlier.stop()
        job = self._running[command] = self._start(example)
        if command in SERVING:
            job.wait_for(SERVING[command])
