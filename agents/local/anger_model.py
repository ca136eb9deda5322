"""Scores anger with a text classifier, by folder or Hub name."""

from collections.abc import Sequence

import torch
import transformers
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from haggler.agents.manifest import refuse_missing_folder
from haggler.configs.errors import InputError

MAX_TOKENS = 256


class AngerModel:
    def __init__(self, name: str) -> None:
        refuse_missing_folder(name)
        transformers.logging.disable_progress_bar()
        try:
            config = AutoConfig.from_pretrained(name)
            places = {str(label).casefold(): place for place, label in config.id2label.items()}
            if not (found := [places[label] for label in ("anger", "angry") if label in places]):
                raise ValueError(f"its labels are {', '.join(list(places)[:10])}")
            self.tokenizer = AutoTokenizer.from_pretrained(name)
            model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32, use_kernels=False)
        except Exception as error:  # the loaders raise many kinds, and each means the same to a user
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"--anger-model {name}: expected a text classifier with an anger label: {cause}") from None
        self.model = model.to("cuda" if torch.cuda.is_available() else "cpu").eval()
        self.place = found[0]
        self.independent = config.problem_type == "multi_label_classification" or len(places) == 1

    @torch.inference_mode()
    def score(self, texts: Sequence[str]) -> list[float]:
        """The probability of anger in each text, read alone."""
        limit = min(MAX_TOKENS, self.tokenizer.model_max_length)
        batch = self.tokenizer(list(texts), padding=True, truncation=True, max_length=limit, return_tensors="pt")
        logits = self.model(**batch.to(self.model.device)).logits
        return list((logits.sigmoid() if self.independent else logits.softmax(-1))[:, self.place].tolist())
