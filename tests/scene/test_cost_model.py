"""A change of prices alone changes what a bake decides."""

from dataclasses import replace

import pytest
from shapes import quad
from support.bake import Baked, bake
from support.posters import poster
from support.scenes import crates, grove, heavy_mesh, row

import meshbake
from meshbake.scene.cost import CostModel, GrowthLimit


@pytest.fixture
def set_prices(monkeypatch):
    from_options = CostModel.from_options

    def set_prices(**prices):
        monkeypatch.setattr(CostModel, "from_options", lambda options: replace(from_options(options), **prices))

    return set_prices


@pytest.fixture
def orchard(b):
    """Instancing its trees takes a second draw, and saves between 100 and 200 kB."""
    crates(b)
    grove(b, heavy_mesh(b), 10)
    return b


@pytest.mark.parametrize(("draw_cost", "instances"), [(20_000, [10]), (100_000, [10]), (200_000, [])])
def test_draw_cost_weighs_a_draw_against_the_bytes_of_merged_copies(orchard, draw_cost, instances):
    out = bake(orchard, draw_cost=draw_cost)
    assert (out.draws, out.instance_counts()) == (1 + len(instances), instances)


def test_a_price_on_stored_bytes_instances_what_would_merge(orchard, set_prices):
    set_prices(stored_byte=1)
    assert bake(orchard, draw_cost=200_000).instance_counts() == [10]


@pytest.mark.parametrize(("no_cast", "instances"), [((), []), (("Tree*", "Crate*"), [10])])
def test_a_price_on_shadow_draws_merges_only_copies_that_cast(orchard, set_prices, no_cast, instances):
    set_prices(shadow_draw=100_000)
    result = meshbake.optimize(orchard.glb(), draw_cost=100_000, no_cast=no_cast)
    assert Baked(result).instance_counts() == instances


@pytest.mark.parametrize(
    ("prices", "draws"),
    [
        ({}, 1),
        ({"stored_byte": 1e6}, 2),
        ({"atlas_texels": GrowthLimit(0, 0)}, 2),
        ({"atlas_file_bytes": GrowthLimit(0, 0)}, 2),
    ],
    ids=str,
)
def test_an_atlas_is_made_only_within_the_prices(b, set_prices, prices, draws):
    row(b, poster(b, 0), poster(b, 1), shape=quad())
    set_prices(**prices)
    assert bake(b).draws == draws
