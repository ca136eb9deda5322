"""A stand-in for vLLM 0.30, in a process or as a server, that refuses what the real one refuses on a GPU.

It samples from a model of its own, which has only the weights that it is sent, and follows grammars with llguidance,
as vLLM does. Its limits come from vLLM's source, at the files named beside them.
"""

import sys
from collections import Counter
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import SimpleNamespace

import requests
import torch
from llguidance import LLMatcher, grammar_from
from llguidance.hf import from_tokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache
from trl.generation import vllm_generation

from haggler.agents.local.forward import _cache_keyword
from haggler.agents.local.guide import allowed_ids

MAX_ALLOWED_IDS, MAX_STOP_IDS = 1024, 128  # v1/worker/gpu/sample/logit_bias.py
counts = Counter()  # over all engines


@dataclass
class StructuredOutputsParams:
    grammar: str


@dataclass
class SamplingParams:
    temperature: float = 1.0
    max_tokens: int = 16
    seed: int | None = None
    stop_token_ids: list | tuple = ()
    allowed_token_ids: list | None = None
    logit_bias: dict | None = None
    structured_outputs: StructuredOutputsParams | None = None
    logprobs: int | None = None
    detokenize: bool = True


class LLM:
    def __init__(self, model, max_model_len, logprobs_mode, structured_outputs_config=None, **settings):
        assert logprobs_mode == "processed_logprobs"
        self.settings, self.backend = settings, (structured_outputs_config or {}).get("backend", "auto")
        self.model = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32, use_kernels=False)
        self.tokenizer = AutoTokenizer.from_pretrained(model)
        self.vocabulary = from_tokenizer(self.tokenizer, self.model.config.vocab_size)
        self.asleep, self.cached = set(), {}
        worker = SimpleNamespace(model_runner=SimpleNamespace(model=self))
        self.llm_engine = SimpleNamespace(
            model_config=SimpleNamespace(max_model_len=max_model_len),
            model_executor=SimpleNamespace(driver_worker=worker),
        )
        counts["engines"] += 1

    @torch.no_grad()
    def load_weights(self, named):
        assert "weights" not in self.asleep, "their memory is not mapped"
        for name, weight in named:
            self.model.get_parameter(name).copy_(weight.cpu())
            counts[f"loads of {name}"] += 1

    def reset_prefix_cache(self):
        self.cached = {}

    @torch.no_grad()
    def sleep(self, level):
        self.asleep, self.cached = {"weights", "kv_cache"}, {}
        for weight in self.model.parameters():
            weight.fill_(torch.nan)

    def wake_up(self, tags):
        self.asleep -= set(tags)

    @torch.no_grad()
    def generate(self, prompts, sampling_params, use_tqdm):
        assert not self.asleep
        weights = sum(weight.double().sum().item() for weight in self.model.parameters())
        for salt in {prompt.get("cache_salt") for prompt in prompts}:
            assert self.cached.setdefault(salt, weights) == weights, "the prefix cache holds other weights' states"
            counts[f"calls for {salt}"] += 1
        asked = zip(prompts, sampling_params, strict=True)
        return [SimpleNamespace(outputs=[self._write(prompt["prompt_token_ids"], params)]) for prompt, params in asked]

    def _write(self, context, params):
        if len(params.allowed_token_ids or ()) > MAX_ALLOWED_IDS or len(params.stop_token_ids) > MAX_STOP_IDS:
            raise ValueError("Too many token IDs")
        if (room := self.llm_engine.model_config.max_model_len - len(context)) < 1:
            raise ValueError("The prompt is longer than the maximum model length")
        matcher = params.structured_outputs and self._matcher(params.structured_outputs.grammar)
        rng = torch.Generator().manual_seed(torch.seed() if params.seed is None else params.seed)
        ids, logprobs, unread, cache = [], [], list(context), DynamicCache()
        while len(ids) < min(params.max_tokens, room):
            options = allowed_ids(matcher.compute_bitmask()) if matcher else params.allowed_token_ids
            options, scores = list(options or range(self.model.config.vocab_size)), torch.zeros(1)
            if len(options) > 1:
                output = self.model(torch.tensor([unread]), use_cache=True, **{_cache_keyword(): cache})
                for token, bias in (params.logit_bias or {}).items():
                    output.logits[0, -1, token] += bias
                scores = (output.logits[0, -1, options] / (params.temperature or 1)).log_softmax(0)
                unread = []
            column = torch.multinomial(scores.exp(), 1, generator=rng) if params.temperature else scores.argmax()
            token = options[column]
            ids.append(token)
            unread.append(token)
            logprobs.append({token: SimpleNamespace(logprob=scores[column].item())})
            counts["wide choices of a number"] += self._is_wide_choice_of_a_number(options)
            if token == self.tokenizer.eos_token_id or token in params.stop_token_ids:
                break
            assert not matcher or matcher.consume_token(token)
        return SimpleNamespace(token_ids=ids, logprobs=None if params.logprobs is None else logprobs)

    def _is_wide_choice_of_a_number(self, options):
        """One that `allowed_token_ids` could not have listed."""
        return len(options) > MAX_ALLOWED_IDS and self.tokenizer.convert_tokens_to_ids("x") not in options

    def _matcher(self, grammar):
        # v1/structured_output/backend_xgrammar.py rewrites a grammar in place, unless it takes this for a bad rule.
        assert self.backend == "guidance" or ":" in grammar.partition("\n")[0]
        grammar = grammar_from("grammar", grammar)
        if error := LLMatcher.validate_grammar(grammar, None):  # with no tokenizer: sampling_params.py
            raise ValueError(f"Grammar error: {error}")
        return LLMatcher(self.vocabulary, grammar)


class Client:
    """In place of TRL's, whose weight sync needs GPUs. Its server was started with the default back end."""

    model = None  # the folder that is served

    def __init__(self, base_url, **_):
        self.base_url, self.session = base_url, requests.Session()
        self.engine = LLM(self.model, 16384, "processed_logprobs")
        self.reset_prefix_cache = self.engine.reset_prefix_cache

    def init_communicator(self, device):
        pass

    def get_server_info(self):
        return {"model_config": {"logprobs_mode": "processed_logprobs", "return_sampling_mask": False}}

    def update_named_params(self, metadata, weights):
        weights = list(weights)
        assert [name for name, _ in weights] == [name for name, *_ in metadata], "the server would wait for ever"
        self.engine.load_weights(weights)

    def generate(self, prompts, generation_kwargs):
        assert prompts and max(map(len, prompts)) + generation_kwargs["max_tokens"] <= 16384, "a server answers 400"
        settings = dict(generation_kwargs, logprobs=0)
        if "structured_outputs" in settings:
            settings["structured_outputs"] = StructuredOutputsParams(**settings["structured_outputs"])
        asked = [{"prompt_token_ids": ids} for ids in prompts], [SamplingParams(**settings)] * len(prompts)
        replies = [output.outputs[0] for output in self.engine.generate(*asked, use_tqdm=False)]
        logprobs = [[[entry.logprob for entry in top.values()] for top in reply.logprobs] for reply in replies]
        return {"completion_ids": [reply.token_ids for reply in replies], "logprobs": logprobs}


def install(patch):
    """`patch` is a pytest.MonkeyPatch."""
    counts.clear()
    for name in ("vllm", "vllm.sampling_params"):
        module = module_from_spec(ModuleSpec(name, None))
        vars(module).update(LLM=LLM, SamplingParams=SamplingParams, StructuredOutputsParams=StructuredOutputsParams)
        patch.setitem(sys.modules, name, module)
    patch.setattr(vllm_generation, "LLM", LLM, raising=False)
    patch.setattr(vllm_generation, "VLLMClient", Client)
    patch.setattr(vllm_generation, "is_vllm_available", lambda min_version="": min_version <= "0.30.0")
    patch.setattr(vllm_generation, "os", SimpleNamespace(environ={}))  # TRL would leave RANK set for later tests
    patch.setattr(vllm_generation, "ensure_master_addr_port", lambda: None)
