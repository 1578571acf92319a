"""Which features a model reads, by the names that `features` gives them."""

from collections.abc import Sequence
from typing import NamedTuple


class FeatureNames(NamedTuple):
    sites: Sequence[str]
    own: Sequence[str]  # of the sites' features, those that the trees see beside each substitute
    substitutes: Sequence[str]

    def without(self, *words: str) -> FeatureNames:
        """Leaves out the features whose names hold any of the words."""
        kept = ([name for name in each if not any(x in name for x in words)] for each in self)
        return FeatureNames(*kept)


def _each(prefixes: str, names: str | Sequence[str]) -> list[str]:
    """Joins every prefix to every name.

    >>> _each("a b", "x y")
    ['a.x', 'a.y', 'b.x', 'b.y']
    """
    names = names.split() if isinstance(names, str) else names
    return [f"{prefix}.{name}" for prefix in prefixes.split() for name in names]


# These are also pooled over neighbours in sequence and in space, and over the protein.
POOLED = [
    *_each("esm", "mean_other entropy"),
    *_each("tolerance", "orthologues paralogues"),
    *_each("orthologues", "other_kinds nearest_other gaps"),
    *_each("paralogues", "depth variability"),
    "shape.distant_contacts",
    "wild.hydropathy",
]
POOLED_SINCE_FORMAT_3 = [
    *_each("homologues", "depth variability gaps"),
    *_each("odds", "kin"),
    "tolerance.homologues",
    "burial.distant_contacts",
]
_CHEMISTRY = "hydropathy volume charge helix_cost"
_UNPOOLED = [
    "esm.surprise",
    *_each("liked", _CHEMISTRY),
    *_each("orthologues", "depth variability entropy likest_other wild_divergence"),
    *_each("orthologues", "flank_divergence other_similarity nearest_gap likest_gap pace"),
    *_each("paralogues", "entropy other_kinds nearest_other likest_other wild_divergence"),
    *_each("paralogues", "flank_divergence other_similarity"),
    *_each("shape", "modelled contacts far_contacts four_before three_before three_after"),
    *_each("shape", "four_after contacts_around contacts_three_steps_around"),
    *_each("shape", "contacts_of_distant contact_order"),
    *_each("wild", "volume charge helix_cost aromatic branched glycine cysteine"),
    *_each("repeat", "run share strongest_period mean_period"),
]

# A model of format 1 records no names, and reads these. So this list never changes.
FORMAT_1 = FeatureNames(
    sites=[
        *POOLED,
        *_each("within_1 within_4 within_15", POOLED),
        *_each("within_60", POOLED[:6]),
        *_each("contacts distant_contacts protein", POOLED),
        *_UNPOOLED,
        *_each("place", "from_start from_end length"),
    ],
    own=[*POOLED, *_UNPOOLED],
    substitutes=[
        *_each("esm", "log_probability over_wild over_mean"),
        *_each("tolerance", "orthologues paralogues"),
        *_each("orthologues paralogues", "seen frequency nearest likest similar_seen"),
        "blosum",
        *_each("change", _CHEMISTRY),
        *_each("new", f"{_CHEMISTRY} aromatic branched glycine cysteine"),
    ],
)
_UNPOOLED_SINCE_FORMAT_3 = [
    *_each("homologues", "entropy other_kinds nearest_other likest_other wild_divergence"),
    *_each("homologues", "flank_divergence other_similarity likest_gap pace"),
    *_each("burial", "contacts far_contacts"),
    "odds.homologues",
]
# What `train` gives a model.
NEW_MODELS = FeatureNames(
    sites=[
        *FORMAT_1.sites,
        *POOLED_SINCE_FORMAT_3,
        *_each("within_1 within_4 within_15 contacts protein", POOLED_SINCE_FORMAT_3),
        *_UNPOOLED_SINCE_FORMAT_3,
    ],
    own=[*FORMAT_1.own, *POOLED_SINCE_FORMAT_3, *_UNPOOLED_SINCE_FORMAT_3],
    substitutes=[
        *FORMAT_1.substitutes,
        *_each("homologues", "seen frequency nearest likest similar_seen"),
        *_each("odds", "homologues kin"),
        "tolerance.homologues",
    ],
)
