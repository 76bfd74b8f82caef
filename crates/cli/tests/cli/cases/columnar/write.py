"""Writes this folder's table with pyarrow, pandas and Polars. Run it in this folder."""

import datetime as dt
import random
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 40
START = dt.datetime(2026, 1, 31, 14, 30, tzinfo=dt.UTC)

rng = random.Random(0)
labels = [float(rng.randrange(2)) for _ in range(ROWS)]
table = pa.table(
    {
        "customer_id": [2**62 + rng.randrange(500) for _ in labels],
        "kg": [round(rng.gauss(label, 1), 3) for label in labels[:-2]]
        + [None, float("nan")],
        "visits": pa.array([rng.choice([0, 3, 9, None]) for _ in labels], pa.uint8()),
        "share": pa.array([rng.randrange(8) / 8 for _ in labels], pa.float32()),
        "price": pa.array(
            [Decimal(rng.randrange(9999)) / 100 for _ in labels], pa.decimal128(38, 18)
        ),
        "member": [rng.choice([True, False, None]) for _ in labels],
        "town": [rng.choice(["Oslo", "=Bern", "Łódź", None]) for _ in labels],
        "size": pa.array([rng.choice("SML") for _ in labels]).dictionary_encode(),
        "seen": [START + dt.timedelta(seconds=rng.randrange(10**7)) for _ in labels],
        "born": [dt.date(1950 + rng.randrange(50), 2, 28) for _ in labels],
        "woke": [dt.time(rng.randrange(24), 15) for _ in labels],
        "wait": [dt.timedelta(minutes=rng.randrange(-2000, 4000)) for _ in labels],
        "nothing": pa.nulls(ROWS),
        "label": labels,
    }
)
frame = table.to_pandas()
frame.to_csv("table.csv", index=False)
frame.set_axis([rng.randrange(1000) for _ in labels]).to_parquet(
    "pandas.parquet", compression="gzip"
)
frame.to_feather("pandas.feather")
polars = pl.DataFrame(table)
polars.write_parquet("polars.parquet", row_group_size=25)
polars.write_ipc_stream("polars.arrows", compression="zstd")

nested = table.append_column("tags", pa.array([["a"]] * ROWS))
pq.write_table(nested, "nested.parquet", compression="lz4", write_statistics=False)

coded = pa.table(
    {
        "zone": pa.array([7, 20, 300] * 4).dictionary_encode(),
        "label": [True, False, False] * 4,
    }
)
pq.write_table(coded, "coded.parquet")
pq.write_table(coded, "brotli.parquet", compression="brotli")

for folder, part in [
    (
        "year=9/town=S%C3%A3o%20Paulo",
        pa.table({"x": pa.array([1, 2], pa.int32()), "label": ["a", "b"]}),
    ),
    (
        "year=10/town=__HIVE_DEFAULT_PARTITION__",
        pa.table({"label": ["a", "b"], "x": [3.5, 4.0]}),
    ),
    ("year=11/town=Oslo", pa.table({"x": pa.nulls(2), "label": ["a", "b"]})),
]:
    Path("parts", folder).mkdir(parents=True, exist_ok=True)
    pq.write_table(part, Path("parts", folder, "part-0.parquet"))
