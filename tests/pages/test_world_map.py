import io

import numpy as np
import polars as pl
import vl_convert
from PIL import Image

from evenhand.auditing.report.world_map import world_map


def blue_share(*codes):
    chart = world_map(
        "map",
        "Map",
        pl.DataFrame({"code": codes, "value": [1] * len(codes)}),
        legend=None,
        reading="",
        alternative="",
    )
    png = vl_convert.vegalite_to_png({**chart.spec, "width": 600, "data": {"values": chart.data.to_dicts()}})
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)
    return (pixels[..., 2] - pixels[..., 0] > 100).mean()


def test_countries_take_their_share_of_an_equal_area_map():
    # Brazil and Australia cover 8.5 and 7.7 million square kilometres, Russia 17.1.
    assert 0.85 < blue_share("BR", "AU") / blue_share("RU") < 1.1
    assert 0 < blue_share("SG") < 0.001
