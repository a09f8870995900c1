"""Records what transformers' Whisper makes of a test sound, for tests/models/test_whisper.py.

Needs torch and transformers. From the root: python -m tools.whisper_reference
"""

import numpy as np
import torch
from transformers import WhisperFeatureExtractor, WhisperModel

from models.networks.whisper_weights import RELEASES
from tests.models.test_whisper import REFERENCE, SOUND, thinned

release = RELEASES["whisper-base"]
mel = WhisperFeatureExtractor()(SOUND, sampling_rate=16000, padding="longest", return_tensors="pt")
encoder = WhisperModel.from_pretrained(release.repository, revision=release.revision).encoder
# The model insists on 30 s, unless its table of positions is as short as the input.
steps = encoder.config.max_source_positions = mel.input_features.shape[-1] // 2
encoder.embed_positions = torch.nn.Embedding.from_pretrained(encoder.embed_positions.weight[:steps])
with torch.no_grad():
    states = encoder(mel.input_features, output_hidden_states=True).hidden_states[
        1 : release.blocks + 1
    ]
np.savez(
    REFERENCE,
    mel=thinned(mel.input_features[0].T.numpy()),
    states=[thinned(state[0].numpy()) for state in states],
)
