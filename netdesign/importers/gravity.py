"""Modelled demand, for a city that has no counted trips."""

import numpy as np
import pandas as pd

from netdesign.arrays import Floats, Texts
from netdesign.errors import InputError

TRIPS_PER_RESIDENT = 0.1  # in the peak hour
RESIDENTS_PER_STREET_KM = 250


def gravity_demand(zones: Texts, population: Floats, minutes: Floats) -> pd.DataFrame:
    """Trips in proportion to both ends' population, falling by e with each mean travel time between zones."""
    weight = np.outer(population, population) * np.isfinite(minutes) * (1 - np.eye(len(zones)))
    if not weight.any():
        raise InputError("No trips can be modelled: no two zones with residents are joined by the streets.")
    minutes = np.nan_to_num(minutes, posinf=0.0)
    trips = weight * np.exp(-minutes / (np.average(minutes, weights=weight) or 1.0))
    trips *= TRIPS_PER_RESIDENT * population.sum() / trips.sum()
    origin, destination = np.nonzero(trips)
    volume = [float(f"{value:.5g}") for value in trips[origin, destination]]
    return pd.DataFrame({"o_zone_id": zones[origin], "d_zone_id": zones[destination], "volume": volume})
