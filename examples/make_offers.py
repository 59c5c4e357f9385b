"""Make a log of measurements, and print its true values: `python examples/make_offers.py`.

An invented shop sends each customer nothing, a coupon or an upgrade, and records the profit.
Coupons work on the young, and upgrades on those with the pro plan. The region does not matter.
"""

from pathlib import Path

import numpy as np
import pandas as pd

OFFERS = np.array(["nothing", "coupon", "upgrade"])


def customers(count: int, rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "age": rng.integers(18, 80, count),
            "spend": rng.lognormal(4, 0.7, count).round(2),
            "plan": rng.choice(["free", "basic", "pro"], count),
            "region": rng.choice(["north", "south"], count),
        }
    )


def mean_profits(people: pd.DataFrame) -> np.ndarray:
    extra = [0 * people["age"], 12 * (people["age"] < 35) - 4, 10 * (people["plan"] == "pro") - 5]
    return 3 * np.log(people[["spend"]].to_numpy()) + np.column_stack(extra)


def main() -> None:
    rng, shares = np.random.default_rng(1), [0.5, 0.25, 0.25]
    log = customers(3000, rng)
    offer = rng.choice(3, len(log), p=shares)
    profit = mean_profits(log)[log.index, offer] + 8 * rng.normal(size=len(log))
    log = log.assign(action=OFFERS[offer], reward=profit.round(2))
    log.to_csv(Path(__file__).with_name("offers.csv"), index=False)

    means = mean_profits(customers(10**6, rng))
    print(f"behaviour: {(means @ shares).mean():.1f}\nbest: {means.max(axis=1).mean():.1f}")


if __name__ == "__main__":
    main()
