"""Real releases read, changed and written again without any code of the product."""

import io
import zipfile

import polars as pl

SLOTS = [f"SYMPTOM{i}" for i in range(1, 6)]
ROTASHIELD = {"PRODUCT": "ROTAVIRUS (ROTASHIELD)", "EVENT": "Intussusception"}
DRYVAX = {"PRODUCT": "SMALLPOX (DRYVAX)", "EVENT": "Myocarditis"}
OPENEBGM_PRIOR = [0.28, 0.14, 2.7, 2.6, 0.085]
EMPIRICA_PRIOR = (0.1823, 0.1154, 2.4396, 2.4468, 0.1812)


def read_kind(zips, kind):
    frames = []
    for path in zips:
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if name.upper().endswith(f"VAERS{kind}.CSV"):
                    text = archive.read(name).decode("latin-1").encode()
                    frames.append(pl.read_csv(io.BytesIO(text), infer_schema=False))
    return pl.concat(frames, how="diagonal").with_columns(pl.col("VAERS_ID").cast(pl.Int64))


def write_shuffled(release, folder, seed=0):
    """The release with each report's terms handed to another report of its age band and sex: no true signal."""
    zips = sorted(release.glob("*.zip"))
    data, vax, symptoms = (read_kind(zips, kind) for kind in ("DATA", "VAX", "SYMPTOMS"))
    stated, years, fraction = (pl.col(name).cast(pl.Float64) for name in ("AGE_YRS", "CAGE_YR", "CAGE_MO"))
    age = pl.coalesce(stated, years + fraction, years, fraction)
    band = sum((age >= edge).cast(pl.Int8) for edge in (2, 6, 18, 65))
    order = pl.int_range(data.height, eager=True).shuffle(seed)
    strata = data.select("VAERS_ID", pl.col("SEX").fill_null("U"), band=band, order=order)
    swaps = strata.select("VAERS_ID", other=pl.col("VAERS_ID").sort_by("order").over("SEX", "band"))
    symptoms = symptoms.join(swaps, on="VAERS_ID").with_columns(VAERS_ID="other").drop("other")
    folder.mkdir(parents=True, exist_ok=True)
    for kind, table in (("DATA", data), ("VAX", vax), ("SYMPTOMS", symptoms)):
        table.write_csv(folder / f"2006VAERS{kind}.csv")
    return folder
