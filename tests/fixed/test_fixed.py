from models.bundle import load_bundle
from tests.fixed import fixed_model


def test_the_fixed_model_borrows_no_shipped_network():
    assert fixed_model().bundle.networks.keys() >= load_bundle("default").networks.keys()
