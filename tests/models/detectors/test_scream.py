import numpy as np
import pytest
import scipy.signal

from dsp.decoder import read_audio
from dsp.units import FRAME_S, RATE
from models.bundle import BundleError, shipped_network
from models.detectors.interface import Context
from models.detectors.scream import ScreamDetector
from models.detectors.scream_network import ScreamNetwork
from models.utterances import UtteranceFinder
from tests.dsp.signals import chunks, hiss, silence, voice
from tests.recordings import DEMO

TALK_DB = -36  # `voice` is 16 dB above it


def scream(hz=1000, seconds=1.3):
    """Not the training's own synthesis: a plain arched note with an uneven waver."""
    random, time_s = np.random.default_rng(0), np.arange(int(seconds * RATE)) / RATE
    waver = sum(
        depth * np.interp(time_s * rate, np.arange(9999), random.normal(size=9999))
        for depth, rate in ((0.015, 6), (0.008, 30), (0.015, 400))
    )
    ends = np.exp(-time_s / 0.08) + np.exp(-time_s[::-1] / 0.12)
    note = voice(hz * np.exp(waver - 0.35 * ends), tilt=0.8) * np.exp(-2 * ends)
    band = scipy.signal.butter(2, [800, 3000], "bandpass", fs=RATE)
    note = scipy.signal.lfilter(*band, note)
    return (0.1 * note / note.std()).astype(np.float32)


def in_room(*sounds, lead_s=3.0):
    """After a hush, with half a second of echoes, and no louder for them."""
    dry = np.concatenate([silence(lead_s), *sounds, silence(3)])
    echoes = hiss(0.5, -28, seed=1) * np.logspace(0, -3, RATE // 2)
    echoes[0] = 1
    wet = scipy.signal.oaconvolve(dry, echoes)[: len(dry)]
    return (wet * dry.std() / wet.std() + hiss(len(dry) / RATE + 1, -70)[: len(dry)]).astype("f")


def reports(samples, talk_db=TALK_DB, sizes=(RATE,)):
    """Each with the time at which it came."""
    finder, detector = UtteranceFinder(), ScreamDetector(shipped_network("scream"))
    blocks = [block for chunk in chunks(samples, sizes) for block in finder.feed_blocks(chunk)]
    found = [
        (block.end_frame * FRAME_S, report)
        for block in (*blocks, *finder.flush_blocks())
        for report in detector.feed(block, Context(talk_db))
    ]
    return found + [(len(samples) / RATE, report) for report in detector.flush()]


def alerts(samples, talk_db=TALK_DB):
    return [(at_s, report) for at_s, report in reports(samples, talk_db) if report.evidence >= 0]


@pytest.mark.parametrize("talk_db", [TALK_DB, None])
@pytest.mark.parametrize("hz", [600, 1000, 1600, 2500])
def test_a_scream_at_any_pitch_alerts_once(hz, talk_db):
    ((_, report),) = alerts(in_room(scream(hz)), talk_db)
    assert report.reason == "scream"
    assert (report.start_s, report.end_s) == pytest.approx((3, 4.3), abs=0.3)


@pytest.mark.parametrize("lead_s", [3.0, 3.1, 3.2, 3.3, 3.4])
def test_a_long_scream_alerts_before_it_ends(lead_s):
    ((at_s, _),) = alerts(in_room(scream(seconds=5), lead_s=lead_s))
    assert at_s - lead_s < 2.2


def test_a_scream_that_fills_its_recording_alerts():
    assert len(alerts(scream(seconds=0.9), None)) == 1


def test_earlier_screams_do_not_hide_later_ones():
    assert len(alerts(in_room(*[scream(), silence(1.7)] * 12))) == 12


def test_a_scream_no_louder_than_talk_does_not_alert():
    assert not reports(in_room(scream()), talk_db=-20)


def test_a_room_full_of_loud_sound_needs_a_louder_scream():
    din = [hiss(0.6, -18), silence(0.4)] * 10
    assert not alerts(in_room(*din, silence(1), scream() / 3), None)
    assert alerts(in_room(*din, silence(1), scream() * 6), None)


def machines():
    time_s = np.arange(4 * RATE) / RATE
    sweeps = {
        "steady": 1 + 0 * time_s,
        "wail": 1 + 0.3 * np.sin(2 * np.pi * 0.3 * time_s),
        "warble": 1 + 0.1 * np.sin(2 * np.pi * time_s),
        "yelp": 0.6 + 0.6 * (3 * time_s % 1),
        "two-tone": 1 + 0.25 * (time_s % 1 > 0.5),
    }
    for name, sweep in sweeps.items():
        for hz in (700, 1200, 2500):
            yield pytest.param(voice(hz * sweep, tilt=9), id=f"pure {name} {hz}")
            yield pytest.param(voice(hz * sweep), id=f"buzzing {name} {hz}")
    yield pytest.param(voice(1000, 1), id="beep")
    yield pytest.param(voice(2000, 4, tilt=9) * (time_s % 0.5 < 0.3), id="bleeps")
    yield pytest.param(hiss(1.5, -20), id="hiss")


@pytest.mark.parametrize("sound", list(machines()))
def test_a_machine_does_not_alert_however_loud(sound):
    assert not alerts(in_room(sound * 3))
    assert not alerts(sound, None)


def test_talk_at_its_usual_level_never_reaches_the_network(monkeypatch):
    talk = read_audio(DEMO)
    monkeypatch.delattr(ScreamNetwork, "log_odds")
    assert not reports(talk, talk_db=20 * np.log10(talk[np.abs(talk) > 0.01].std()))


@pytest.mark.parametrize("gain_db", [-40, 12])
@pytest.mark.parametrize("talked", [True, False])
def test_gain_changes_nothing(gain_db, talked):
    sound = in_room(scream())
    ((at_s, usual),) = alerts(sound, TALK_DB if talked else None)
    ((then_s, other),) = alerts(sound * 10 ** (gain_db / 20), TALK_DB + gain_db if talked else None)
    assert (then_s, *other[1:]) == pytest.approx((at_s, *usual[1:]), abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_chunking_changes_nothing(seed):
    sound = np.concatenate([in_room(scream(), silence(2), scream(1500, 3)), scream(800, 0.8)])
    whole = reports(sound, sizes=(len(sound),))
    assert len(whole) >= 3
    assert (
        reports(sound, sizes=np.random.default_rng(seed).integers(1, 10 ** (seed + 2), 9)) == whole
    )


def test_weights_of_another_shape_are_refused():
    with pytest.raises(BundleError, match="scream network"):
        ScreamDetector({"decide": np.zeros((3, 1))})


def test_real_screams_that_trained_nothing_alert(data):
    clips = [
        read_audio(data / f"cries/mixed_{number}.opus")[: 3 * RATE] for number in range(21, 36)
    ]
    assert sum(bool(alerts(in_room(0.1 * clip / clip.std()))) for clip in clips) >= 10
