import numpy as np
import pytest
import tiny
import torch
import transformers
from sentence_transformers import SentenceTransformer

from derec_pipeline import EvidenceIndex
from derec_pipeline.inference.embedder import Embedder
from derec_pipeline.inference.errors import Stopped
from derec_pipeline.inference.presets import PRESETS, as_settings


def unit(vector):
    return torch.nn.functional.normalize(vector, dim=-1).detach().numpy()


def test_nomic_prefixes_its_tasks_and_pools_by_the_mean(tmp_path):
    folder = tiny.save_embedder(tmp_path, architecture="nomic_bert")
    model, tokenizer = transformers.AutoModel.from_pretrained(folder), tiny.bert_tokenizer()
    embedder = Embedder({"preset": "nomic", "model": folder})

    def expected(prefix):
        states = (model(**tokenizer(prefix + text, return_tensors="pt")).last_hidden_state for text in tiny.CLAIMS)
        return unit(torch.cat([state.mean(1) for state in states]))

    assert type(embedder.model.transformers_model).__name__ == "NomicBertModel"
    np.testing.assert_allclose(embedder.embed_claims(tiny.CLAIMS), expected("search_query: "), atol=1e-5)
    np.testing.assert_allclose(embedder.embed_passages(tiny.CLAIMS), expected("search_document: "), atol=1e-5)


@pytest.mark.parametrize("padding_side", ["left", "right"])
@pytest.mark.parametrize("texts", [tiny.CLAIMS, tiny.CLAIMS[:1]], ids=["padded", "alone"])
def test_qwen_attends_both_ways_in_float32_and_pools_a_final_eos(tmp_path, padding_side, texts):
    """The saved model has everything wrong: causal, float16, mean pooling, no EOS, a chat template."""
    tokenizer = transformers.Qwen2Tokenizer(vocab=tiny.byte_vocabulary(["<|endoftext|>"]), merges=[])
    tokenizer.chat_template = "{% for message in messages %}user: {{ message['content'] }}{% endfor %}"
    folder = tiny.save_embedder(tmp_path, architecture="qwen2", tokenizer=tokenizer, num_key_value_heads=2)
    transformers.AutoModel.from_pretrained(folder).half().save_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32)
    embedder = Embedder({"preset": "qwen", "model": folder})
    embedder.model.tokenizer.padding_side = padding_side

    def expected(prefix):
        last = []
        for text in texts:
            ids = torch.tensor([[*tokenizer(prefix + text).input_ids, tokenizer.eos_token_id]])
            sees_everything = torch.zeros(1, 1, ids.shape[1], ids.shape[1])
            last.append(model(ids, attention_mask=sees_everything, is_causal=False).last_hidden_state[0, -1])
        return unit(torch.stack(last))

    prompt = "Instruct: Given a claim, retrieve documents that support or refute the claim\nQuery: "
    np.testing.assert_allclose(embedder.embed_claims(texts), expected(prompt), atol=1e-5)
    np.testing.assert_allclose(embedder.embed_passages(texts), expected(""), atol=1e-5)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_presets_model_name_brings_the_preset(preset):
    assert as_settings(PRESETS[preset].model) == PRESETS[preset]


def test_the_papers_presets_embed_the_bare_sentence(embedder, embedded):
    EvidenceIndex.build([{"title": "Bridge", "text": "It is grey."}], embedder={"preset": "nomic", "model": embedder})
    assert embedded == ["It is grey."]


def test_any_other_model_keeps_its_own_prompts(embedder):
    model = SentenceTransformer(embedder, prompts={"query": "find: ", "passage": "store: "})
    ours = Embedder(model)
    for found, prompt in ((ours.embed_claims(["a"]), "find: "), (ours.embed_passages(["a"]), "store: ")):
        np.testing.assert_allclose(found, model.encode([prompt + "a"], normalize_embeddings=True), atol=1e-5)


def test_static_embeddings_work_too():
    model = tiny.static_embedder()
    assert EvidenceIndex.build(tiny.DOCUMENTS, embedder=model).search("It has books.")[0]["text"] == "It has books."


def test_the_end_of_a_long_claim_counts(embedder):
    start = "the bridge opened " * 60
    first, second = Embedder(embedder).embed_claims([start + "in 1932", start + "on sundays"])
    assert np.linalg.norm(first) == pytest.approx(1, abs=1e-5)
    assert np.linalg.norm(first - second) > 1e-3


def test_a_model_that_takes_pictures_reads_a_pictures_path_as_text(embedder, tmp_path):
    (tmp_path / "a.png").touch()
    model = SentenceTransformer(embedder)
    expected = model.encode([str(tmp_path / "a.png")], normalize_embeddings=True)
    model[0].modality_config["image"] = model[0].modality_config["text"]
    model[0].input_formatter.supported_modalities.append("image")
    np.testing.assert_allclose(Embedder(model).embed_passages([str(tmp_path / "a.png")]), expected, atol=1e-5)


def test_a_special_token_in_text_is_embedded_as_text(embedder):
    ours = Embedder(embedder)
    seen = []
    ours.model.transformers_model.embeddings.word_embeddings.register_forward_pre_hook(lambda _, ids: seen.extend(ids))
    ours.embed_passages(["it [SEP] is"])
    assert seen[0][0].tolist().count(ours.model.tokenizer.sep_token_id) == 1


@pytest.mark.parametrize(
    ("value", "message"),
    [({"preset": "large"}, "minilm, nomic, qwen"), ({"model": "a/b", "trust_remote_code": True}, "Unknown"), (3, "3")],
)
def test_a_wrong_description_is_refused(value, message):
    with pytest.raises(ValueError, match=message):
        as_settings(value)


def test_embedding_stops_between_batches_when_it_is_told_to(verify, embedded):
    passages = [f"It is {number}." for number in range(2_000)]
    with pytest.raises(Stopped):
        verify.verifier.embedder.embed_passages(passages, should_stop=lambda: bool(embedded))
    assert 0 < len(embedded) < len(passages)
