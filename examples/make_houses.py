"""Writes houses.csv and new_houses.csv beside this script. Both are synthetic: no row describes a real house."""

import csv
import math
import random
from pathlib import Path

DISTRICTS = {"Centre": 0.30, "Harbour": 0.18, "Old Town": 0.10, "Northside": 0.0, "Millfield": -0.15}
HEATING = {"gas": 0.0, "heat pump": 0.05, "electric": -0.04}
DOORS = ["red", "blue", "green", "black"]


def house(number: int, rng: random.Random) -> dict[str, object]:
    """The log of the price is linear in most columns. `door`, `floor` and `street_trees` have no part in it."""
    area = round(rng.lognormvariate(4.6, 0.3))
    rooms = max(1, round(area / 25 + rng.gauss(0, 0.7)))
    age = rng.randint(0, 90)
    station_km = round(rng.expovariate(0.6), 1)
    garden = rng.random() < 0.4
    district = rng.choice(list(DISTRICTS))
    heating = rng.choice(list(HEATING))
    log_price = 5.0 + 0.0065 * area + 0.015 * rooms - 0.0025 * age - 0.03 * station_km + 0.07 * garden
    log_price += DISTRICTS[district] + HEATING[heating] + rng.gauss(0, 0.08)
    return {
        "id": f"H{number:04}",
        "area": area,
        "rooms": rooms,
        "age": "" if rng.random() < 0.06 else age,
        "station_km": station_km,
        "garden": str(garden).lower(),
        "district": district,
        "heating": "" if rng.random() < 0.05 else heating,
        "door": rng.choice(DOORS),
        "floor": rng.randint(0, 5),
        "street_trees": rng.randint(0, 30),
        "price": "" if rng.random() < 0.01 else round(math.exp(log_price), 1),
    }


def write(name: str, rows: list[dict[str, object]]) -> None:
    with (Path(__file__).parent / name).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    generator = random.Random(1)
    houses = [house(number, generator) for number in range(1, 501)]
    write("houses.csv", houses[:400])
    write("new_houses.csv", houses[400:])
