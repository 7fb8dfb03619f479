"""Small random models of the real architectures, and text to try them on. Nothing here needs the network."""

import string

import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding

from derec_pipeline.inference.checker_weights import with_token_head
from derec_pipeline.inference.index_search import import_faiss

DOCUMENTS = [
    {"source": "bridge", "title": "Bridge", "text": "The bridge opened in 1932. It is grey.\nIt carries a\nrailway."},
    {"source": "ferry", "text": "The council bought a ferry. The boat is electric. It is not cheap. It sails in May."},
    {
        "source": "library",
        "text": "The library lends tools. It is closed on Sundays. It moved. It has books. Go there.",
    },
]
CLAIMS = ["The bridge opened in 1932.", "The boat is not electric at all.", "The library is closed.", "It is May."]
WORDS = sorted({word.strip(".").lower() for document in DOCUMENTS for word in document["text"].split()})
CHARACTERS = string.ascii_letters + string.digits + string.punctuation
SIZE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
NEEDS_FAISS = pytest.mark.skipif(not import_faiss(), reason="no FAISS")
APPROXIMATE = pytest.param("approximate", marks=NEEDS_FAISS)
NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}


def deberta_tokenizer():
    special = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"]
    pieces = dict.fromkeys(["▁", *CHARACTERS, *(f"▁{word}" for word in WORDS)])
    return transformers.DebertaV2Tokenizer(vocab=[(token, 0.0) for token in special] + [(p, -5.0) for p in pieces])


def bert_tokenizer():
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    tokens = dict.fromkeys([*special, *CHARACTERS, *(f"##{character}" for character in CHARACTERS), *WORDS])
    return transformers.BertTokenizer(vocab={token: i for i, token in enumerate(tokens)})


def byte_vocabulary(special):
    from tokenizers.pre_tokenizers import ByteLevel

    return {token: i for i, token in enumerate([*special, *sorted(ByteLevel.alphabet())])}


def roberta_tokenizer():
    return transformers.RobertaTokenizer(vocab=byte_vocabulary(["<s>", "<pad>", "</s>", "<unk>", "<mask>"]), merges=[])


def classifier(architecture="deberta-v2", labels=("contradiction", "entailment", "neutral"), **settings):
    tokenizer = {"deberta-v2": deberta_tokenizer, "bert": bert_tokenizer, "roberta": roberta_tokenizer}[architecture]()
    defaults = {
        "deberta-v2": {
            "relative_attention": True,
            "share_att_key": True,
            "pos_att_type": ["p2c", "c2p"],
            "position_buckets": 16,
            "norm_rel_ebd": "layer_norm",
            "position_biased_input": False,
            "pooler_hidden_size": 32,
        },
        "bert": {},
        "roberta": {"max_position_embeddings": 514, "type_vocab_size": 1},
    }[architecture]
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=len(tokenizer),
        id2label=dict(enumerate(labels)),
        # This range is large enough for every token and position to move the logits.
        **SIZE | {"initializer_range": 0.2} | defaults | settings,
    )
    torch.manual_seed(0)
    return transformers.AutoModelForSequenceClassification.from_config(config).eval(), tokenizer


def save_classifier(folder, dtype=torch.float32, **settings):
    model, tokenizer = classifier(**settings)
    model.to(dtype).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def checker(**settings):
    """The encoder of `classifier`, with a random head and random token types, so that both move the logits."""
    model, tokenizer = classifier(**settings)
    model = with_token_head(model)
    for module in (model.classifier, model.base_model.embeddings.token_type_embeddings):
        torch.nn.init.normal_(module.weight, std=0.3)
    return model, tokenizer


def save_checker(folder, **settings):
    for part in checker(**settings):
        part.save_pretrained(folder)
    return str(folder)


def save_embedder(folder, seed=0, architecture="bert", tokenizer=None, **settings):
    tokenizer = tokenizer or bert_tokenizer()
    tokenizer.model_max_length = 128
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(tokenizer), initializer_range=0.2, **SIZE | settings
    )
    torch.manual_seed(seed)
    transformers.AutoModel.from_config(config).save_pretrained(folder / "bare")
    tokenizer.save_pretrained(folder / "bare")
    SentenceTransformer(str(folder / "bare"), local_files_only=True).save(str(folder), create_model_card=False)
    return str(folder)


def static_embedder():
    """Its weights come from a formula, so they are the same under every version of the libraries."""
    tokenizer = bert_tokenizer()
    weights = (torch.arange(len(tokenizer) * 4, dtype=torch.float64) ** 2).sin().reshape(-1, 4).float()
    return SentenceTransformer(modules=[StaticEmbedding(tokenizer, embedding_weights=weights)])


def approximately(value):
    """For comparing results: equal but for float noise."""
    if isinstance(value, dict):
        return {key: approximately(item) for key, item in value.items()}
    if isinstance(value, list):
        return [approximately(item) for item in value]
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) else value
