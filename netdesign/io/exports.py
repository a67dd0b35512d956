"""A result's files for other programs."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from netdesign.errors import InputError
from netdesign.io.tables import write_csv
from netdesign.model.drawing import LONGITUDE_LATITUDE
from netdesign.model.outcome import Outcome

if TYPE_CHECKING:
    import geopandas

SHEET_ROWS = 1_048_575  # under the header


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def json_text(value: Any, indent: int | None = 2) -> str:
    """Strict JSON: unlimited and missing numbers are null."""
    return json.dumps(_finite(value), indent=indent, ensure_ascii=False, allow_nan=False) + "\n"


def _write_geojson(outcome: Outcome, path: Path) -> None:
    features = [
        {
            "type": "Feature",
            "geometry": line and {"type": "LineString", "coordinates": line},
            "properties": _finite(row),
        }
        for row, line in zip(outcome.tables["plan"].to_dict("records"), outcome.shapes, strict=True)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False), "utf-8")


def geodataframe(outcome: Outcome) -> "geopandas.GeoDataFrame":
    import geopandas
    import shapely

    shapes = [line and shapely.LineString(line) for line in outcome.shapes]
    crs = LONGITUDE_LATITUDE if outcome.drawing.geographic else None
    return geopandas.GeoDataFrame(outcome.tables["plan"].copy(), geometry=shapes, crs=crs)


def _write_geopackage(outcome: Outcome, path: Path) -> None:
    import pyogrio

    try:
        geodataframe(outcome).replace(math.inf, math.nan).to_file(path, layer="plan")
        pyogrio.write_dataframe(outcome.tables["pairs"], path, layer="pairs")
    except RuntimeError as error:  # how pyogrio reports a full disk
        raise OSError(f"{path.name}: {error}") from error


def flattened(values: Mapping[str, Any], prefix: str = "") -> list[tuple[str, Any]]:
    rows = []
    for key, value in values.items():
        if isinstance(value, Mapping):
            rows += flattened(value, f"{prefix}{key}.")
        elif key != "history":
            rows += [(prefix + key, item) for item in (value if isinstance(value, list) else [value])]
    return rows


def _write_workbook(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)

    def cell(sheet: Any, value: Any) -> Any:
        if isinstance(value, float) and not math.isfinite(value):
            return "inf" if value > 0 else None
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        text.data_type = "s"  # never a formula
        return text

    for name, table in sheets.items():
        for start in range(0, max(len(table), 1), SHEET_ROWS):
            sheet = book.create_sheet(f"{name} {start // SHEET_ROWS + 1}" if start else name)
            sheet.freeze_panes = "A2"
            for letter in "ABCDEFGHIJKL":
                sheet.column_dimensions[letter].width = 40 if name == "summary" else 16
            sheet.append(list(table.columns))
            for row in table.iloc[start : start + SHEET_ROWS].itertuples(index=False):
                sheet.append([cell(sheet, value) for value in row])
    book.save(path)


def require_map(is_geographic: bool) -> None:
    if not is_geographic:
        raise InputError("A GeoPackage needs coordinates and a crs in scenario.toml. Add them, or leave out --gpkg.")


def write_data(outcome: Outcome, folder: Path, routes: bool, gpkg: bool, xlsx: bool) -> None:
    tables = dict(outcome.tables) | ({"routes": outcome.routes()} if routes and outcome.routes else {})
    drawing = outcome.drawing
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
    (folder / "summary.json").write_text(json_text(outcome.summary), "utf-8")
    (folder / "layout.json").write_text(json.dumps(vars(drawing)), "utf-8")
    if drawing.geographic:
        _write_geojson(outcome, folder / "plan.geojson")
    if gpkg:
        require_map(drawing.geographic)
        _write_geopackage(outcome, folder / "plan.gpkg")
    if xlsx:
        summary = pd.DataFrame(flattened(outcome.summary), columns=["item", "value"], dtype=object)
        _write_workbook({"summary": summary} | tables, folder / "plan.xlsx")
