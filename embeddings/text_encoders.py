"""The two kinds of model that turn a phrase into a vector. Both are slow to import and to load."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from embeddings.arrays import Floats, chunks, unit
from embeddings.errors import InputError

HUB_MODEL = "Xenova/all-MiniLM-L6-v2"
# Not the quantised file, which gives one phrase different vectors in different batches.
NETWORK_FILE = "onnx/model.onnx"
TOKENIZER_FILE = "tokenizer.json"
MAX_TOKENS = 128  # The length that the model was trained on.
TOKENS_PER_BATCH = 1024  # Larger batches fall out of the processor's cache and are no faster.
HOW_TO_SUPPLY = (
    f"Name a folder that holds {NETWORK_FILE} and {TOKENIZER_FILE} from {HUB_MODEL}, or a file in "
    "word2vec format, with the environment variable EARMARK_VECTORS or with --vectors."
)


class SentenceEncoder:
    """A sentence transformer in ONNX form: a phrase is the mean of its tokens' last states."""

    def __init__(self, network: Path, tokenizer: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._tokenizer = Tokenizer.from_file(str(tokenizer))
            self._session = onnxruntime.InferenceSession(
                str(network), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Neither library has an error class of its own to catch.
            raise InputError(
                f"The text model in {tokenizer.parent} cannot be read. {HOW_TO_SUPPLY}"
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def __call__(self, phrases: Sequence[str]) -> Floats:
        # A batch holds phrases of one length, so no padding is computed or can change a vector.
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch(list(phrases))]
        by_length = defaultdict(list)
        for position, ids in enumerate(tokens):
            by_length[len(ids)].append(position)
        order, batches = [], []
        for length, positions in by_length.items():
            order += positions
            for part in chunks(len(positions), TOKENS_PER_BATCH // length):
                batches.append(self._embed([tokens[i] for i in positions[part]]))
        vectors = unit(np.concatenate(batches))[np.argsort(order)]
        vectors[[not phrase.strip() for phrase in phrases]] = 0
        return vectors

    def _embed(self, tokens: list[list[int]]) -> Floats:
        ids = np.array(tokens, np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        means: Floats = self._session.run(None, inputs)[0].mean(axis=1)
        return means


class WordEncoder:
    """A file in word2vec format: a phrase is its own entry, or else the mean of its words."""

    def __init__(self, path: Path) -> None:
        from gensim.models import KeyedVectors

        try:
            self._words = KeyedVectors.load_word2vec_format(path, binary=not _is_text(path))
        except (ValueError, EOFError, OSError) as error:
            raise InputError(f"{path.name} is not in word2vec format. {HOW_TO_SUPPLY}") from error

    def __call__(self, phrases: Sequence[str]) -> Floats:
        vectors = np.zeros((len(phrases), self._words.vector_size), np.float32)
        for row, phrase in zip(vectors, phrases, strict=True):
            whole = phrase.replace(" ", "_")
            words = [whole] if whole in self._words else re.findall(r"[\w']+", phrase)
            if known := [word for word in words if word in self._words]:
                row[:] = unit(self._words[known]).mean(axis=0)
        return unit(vectors)


def _is_text(path: Path) -> bool:
    """Whether the first entry is written out in digits. The format has no other mark of it."""
    from gensim.utils import open as open_compressed

    with open_compressed(path, "rb") as file:
        file.readline(100)
        return re.fullmatch(rb"\S+( [-+.\deE]+)+\s*", file.readline(1_000_000)) is not None


def hub_file(name: str) -> Path:
    """A file of the default model. The network is asked only if it has not been downloaded."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(HUB_MODEL, name), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(HUB_MODEL, name))
    except Exception as error:  # The hub passes on whatever its HTTP client raises.
        raise InputError(
            f"The text model {HUB_MODEL} could not be downloaded. {HOW_TO_SUPPLY}"
        ) from error
