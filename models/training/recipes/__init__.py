"""How the shipped bundles are made, from the parts that `quaver train` uses."""
