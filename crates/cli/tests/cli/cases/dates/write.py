"""Writes one table, whose label depends on the weekday alone, with its dates in several forms."""

import datetime as dt
import random

import pandas as pd

rng = random.Random(0)
days = [dt.date(2025, 1, 1) + dt.timedelta(rng.randrange(300)) for _ in range(150)]
labels = ["busy" if day.weekday() in (1, 4, 5) else "quiet" for day in days]
frame = pd.DataFrame({"ordered": days, "label": labels})

for name, form in [("iso", "%Y-%m-%d"), ("day-first", "%d/%m/%Y"), ("month-first", "%m/%d/%y")]:
    frame.assign(ordered=[day.strftime(form) for day in days]).to_csv(f"{name}.csv", index=False)
frame.to_excel("sheet.xlsx", index=False)
frame.to_parquet("dates.parquet")
# In UTC, these midnights fall on the day before.
midnights = pd.to_datetime(days).as_unit("us").tz_localize("Europe/Berlin")
frame.assign(ordered=midnights).to_parquet("zoned.parquet")
