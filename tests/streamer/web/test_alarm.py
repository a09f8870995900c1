"""What comes out of the loudspeaker, through PulseAudio, and what keeps the screen on."""

import os
import shutil
import subprocess
from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.streamer.rig import PATIENCE_S, virtual_microphone
from tests.streamer.web.ward import CHROMIUM, OFFLINE, cry, open_page

RATE = 16000
FRAME = 1600
KEEP_LOCKS = """
window.locks = [];
const request = WakeLock.prototype.request;
WakeLock.prototype.request = async function (type) {
  const lock = await request.call(this, type);
  locks.push(lock);
  return lock;
};
"""
HELD = "() => locks.filter(lock => lock.type === 'screen' && !lock.released).length === 1"


def hear(recording, wanted_hz, prompt=lambda frame: None):
    """Listen until each of these notes has been the loudest sound."""
    missing = set(wanted_hz)
    for frame in range(PATIENCE_S * RATE // FRAME):
        samples = np.frombuffer(recording.stdout.read(2 * FRAME), "<i2") / 32768
        prompt(frame)
        if samples.std() > 0.1:
            peak_hz = np.abs(np.fft.rfft(samples)).argmax() * RATE / FRAME
            missing = {hz for hz in missing if abs(hz - peak_hz) > 10}
        if not missing:
            return
    pytest.fail(f"{missing} Hz never sounded")


@pytest.mark.skipif(not shutil.which("parec"), reason="needs PulseAudio")
def test_a_fault_chimes_and_a_call_sounds_the_alarm(browser, node, dashboard):
    def raise_faults(frame):
        """A chime comes once a minute, and a busy machine may drop one of its notes."""
        if frame % 30 == 0:
            node.monitor.track_fault("", "output_failing", True, part=str(frame))

    options = {
        "executable_path": CHROMIUM,
        "args": OFFLINE,
        "ignore_default_args": ["--mute-audio"],
    }
    record = [
        "parec",
        "--raw",
        "--format=s16le",
        "--channels=1",
        f"--rate={RATE}",
        "--latency-msec=100",
    ]
    with (
        virtual_microphone(RATE),  # it hears whatever is played
        closing(browser.browser_type.launch(**options, env=dict(os.environ))) as audible,
    ):
        page = audible.new_page()
        open_page(page, dashboard)
        expect(page.locator("#headline strong")).to_have_text("No alerts")
        page.locator("#headline").click()
        with subprocess.Popen(record, stdout=subprocess.PIPE) as recording:
            try:
                hear(recording, (523, 392), raise_faults)
                cry(node, "room-2", "scream")
                hear(recording, (988, 784))
            finally:
                recording.kill()


def test_the_screen_is_kept_on_and_again_after_the_browser_takes_the_lock_back(phone, dashboard):
    phone.context.grant_permissions(["screen-wake-lock"])
    phone.add_init_script(KEEP_LOCKS)
    open_page(phone, dashboard)
    phone.wait_for_function(HELD)
    phone.evaluate("locks[0].release()")  # as when the page is hidden
    phone.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    phone.wait_for_function(HELD)
    assert phone.evaluate("locks.length") == 2
