"""The figures of the likeness check, and the words that the report gives each."""

from haggler.eval.audit.findings import Measure

_PAIRS = "The mean distance between two human dialogues, less that between one and the player's, without its sign"
_ENERGY = "Unlike that gap, it is near 0 only if the player's dialogues also vary as people's do."
GAPS = {
    "wording_gap": ("Wording (LG)", f"{_PAIRS}: Jensen-Shannon divergence of the mix of word categories."),
    "wording_energy": ("Wording, energy", f"The energy distance between the same mixes as in LG. {_ENERGY}"),
    "entrainment_gap": ("Entrainment (LEG)", "The gap in how closely a reply takes up the words of what it answers."),
    "anger_trajectory_gap": ("Anger's course (ATG)", f"{_PAIRS}: dynamic time warping of each speaker's anger."),
    "anger_magnitude_gap": ("Anger's level (AMG)", "The gap in the mean height of a speaker's curve of anger."),
    "strategy_gap": ("Strategy (SBG)", f"{_PAIRS}: Jensen-Shannon divergence of the mix of strategies."),
    "strategy_energy": ("Strategy, energy", f"The energy distance between the same mixes as in SBG. {_ENERGY}"),
}
_HABITS, _FLOOR, _MIX = "Habits", "People against people", "Strategies"
_ACCURACY = "The strategy classifier against the corpus's annotators, on dialogues that it was not fitted on"

MEASURES = {
    **{
        name: Measure(label=label, about=about, table="Gaps to people", model_labelled=name.startswith("strategy"))
        for name, (label, about) in GAPS.items()
    },
    "floor": Measure(
        label="Floor", about="The mean gap between as many human dialogues and the rest of them.", table=_FLOOR
    ),
    "floor_95": Measure(label="95th percentile", about="The gap that 1 in 20 such samples exceeds.", table=_FLOOR),
    "times_chance": Measure(
        label="Player's gap over that",
        about="The player's gap divided by the 95th percentile. Well above 1, it can be told from people.",
        table=_FLOOR,
    ),
    "repeats": Measure(
        label="Repeated messages",
        about="Messages after the first that, numbers aside, repeat an earlier one in the dialogue word for word.",
        is_rate=True,
        table=_HABITS,
    ),
    "main_strategy": Measure(
        label="Commonest strategy",
        about="Its share of all the strategy labels that the player's messages got.",
        is_rate=True,
        table=_HABITS,
        model_labelled=True,
    ),
    **{
        name: Measure(
            label=label,
            about=f"The strategy's share of the labels that the classifier gave {whose} messages.",
            is_rate=True,
            table=_MIX,
            model_labelled=True,
        )
        for name, label, whose in [
            ("strategy_share", "Player", "the player's"),
            ("peoples_share", "People", "people's"),
        ]
    },
    "f1": Measure(label="Classifier's F1", about="Against the annotators' labels, out of fold.", table=_MIX),
    "majority_f1": Measure(label="Majority's F1", about="The same for always giving the commonest label.", table=_MIX),
    "macro_f1": Measure(label="Macro F1", about="The mean of the strategies' F1.", table=_ACCURACY),
    "majority_macro_f1": Measure(
        label="Majority's macro F1", about="The same for always giving the commonest label.", table=_ACCURACY
    ),
    "exact_match": Measure(
        label="Exact match", about="Messages that got just the annotators' labels.", is_rate=True, table=_ACCURACY
    ),
    "majority_exact_match": Measure(
        label="Majority's exact match",
        about="The same for always giving the commonest label.",
        is_rate=True,
        table=_ACCURACY,
    ),
}
