"""The time and memory that `check` takes to refuse a demand file past the limits. Targets: 5 s and 1 GB."""

import gzip
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import h5py
from common import options, publish

HEADER = b"o_zone_id,d_zone_id,volume\n"


def repeated(opener, first, block, times):
    def write(path):
        with opener(path) as file:
            file.write(first)
            for _ in range(times):
                file.write(block)

    return write


def plain(path):
    return path.open("wb")


def packed(path):
    return gzip.open(path, "wb", 1)


def omx(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("data/trips", (7000, 7000), "f8", fillvalue=1, chunks=True, compression="gzip")


def workbook(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("xl/sharedStrings.xml", "w") as part:
        for _ in range(400):
            part.write(b"<si/>" * 200_000)


FILES = {
    "10,000,001 rows": ("demand.csv", repeated(plain, HEADER + b"1,2,1\n", b"1001,2002,1.25\n" * 100_000, 100)),
    "a full matrix of 4,000 zones": ("demand.csv", repeated(plain, b"", b"1.5," * 4000 + b"1\n", 4001)),
    "an OMX file of 7,000 zones": ("demand.omx", omx),
    "600 MB of long rows, gzipped": ("demand.csv.gz", repeated(packed, HEADER, (b"1" * 999 + b"\n") * 1000, 600)),
    "90 million empty rows, gzipped": ("demand.csv.gz", repeated(packed, HEADER, b"\n" * 1_000_000, 90)),
    "a workbook that unpacks to 400 MB": ("demand.xlsx", workbook),
}


def rows():
    for name, (file, write) in FILES.items():
        with tempfile.TemporaryDirectory() as place:
            folder = Path(place)
            (folder / "scenario.toml").write_text("[choice]\ntime_sensitivity = 1\n")
            (folder / "link.csv").write_text("from,to,travel_time,capacity_cost\n1,2,1,1\n")
            write(folder / file)
            start = time.perf_counter()
            run = subprocess.Popen([sys.executable, "-m", "netdesign", "check", place], stderr=subprocess.PIPE)
            message, (_, status, used) = run.stderr.read().decode(), os.wait4(run.pid, 0)
            assert os.waitstatus_to_exitcode(status) == 2 and "limit" in message, message
            yield name, f"{time.perf_counter() - start:.1f} (5)", f"{used.ru_maxrss / 1024:.0f} (1,000)"


if __name__ == "__main__":
    publish("refusals", ["Input", "Seconds (target)", "Peak MB (target)"], rows(), options(__doc__).write)
