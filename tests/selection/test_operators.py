import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fuzzyrepro.selection.generation import breed
from fuzzyrepro.selection.operators import pack, unpack
from fuzzyrepro.selection.plan import Plan
from fuzzyrepro.selection.population import Group, first_population, room_for_children


def children_of(parents, count, values=0.0, tournament=1, crossover=0.0, mutation=0.0):
    size, bits = np.shape(parents)
    plan = Plan(None, bits, size, count, crossover, mutation, 0.5, size + count, False, 7)
    group = Group(range(size), range(count), range(size))
    population = first_population(plan, [group], tournament, comma=False)
    population.masks[:], population.values[:] = pack(np.array(parents, bool)), values
    children = room_for_children(population, 1)
    breed(population, children)
    assert not unpack(children.masks, 64 * plan.width)[:, bits:].any()
    return unpack(children.masks, bits)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.booleans(), min_size=1, max_size=200))
def test_packing_puts_bit_i_in_place_i(mask):
    words = pack(np.array([mask]))
    assert sum(int(word) << 64 * i for i, word in enumerate(words[0])) == sum(
        bit << i for i, bit in enumerate(mask)
    )
    assert unpack(words, len(mask))[0].tolist() == mask


@pytest.mark.parametrize("bits", [2, 4, 5, 64, 65, 200])
def test_crossover_cuts_at_four_places_at_the_papers_rate(bits):
    children = children_of([[0] * bits, [1] * bits], 20_000, crossover=0.6)
    changes = np.diff(children, axis=1)
    assert set(changes.sum(axis=1)) == {0, min(4, bits - 1)}
    # Half of all crossovers are between two copies of one parent.
    assert changes.any(axis=1).mean() == pytest.approx(0.3, abs=0.012)
    if bits > 5:
        assert stats.chisquare(changes.sum(axis=0)).pvalue > 0.001


def test_mutation_flips_each_bit_independently():
    children = children_of([[0] * 100], 40_000, mutation=0.01)
    observed = np.bincount(children.sum(axis=1))[:5] / len(children)
    assert observed == pytest.approx(stats.binom.pmf(range(5), 100, 0.01), abs=0.008)
    assert stats.chisquare(children.sum(axis=0)).pvalue > 0.001


def test_extreme_mutation_rates():
    assert children_of([[0] * 70], 5, mutation=1.0).all()
    assert not children_of([[0] * 70], 5, mutation=1e-300).any()


@pytest.mark.parametrize(("tournament", "share"), [(1, 1 / 2), (2, 3 / 4), (3, 7 / 8)])
def test_tournament_favours_the_lower_value(tournament, share):
    children = children_of([[0], [1]], 20_000, values=[2.0, 1.0], tournament=tournament)
    assert children.mean() == pytest.approx(share, abs=0.012)
