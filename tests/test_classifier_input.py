import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from derec_pipeline.inference.classifier_input import INPUT_FORMATS, InputFormat

TOKENIZERS = {"deberta": tiny.deberta_tokenizer(), "bert": tiny.bert_tokenizer(), "roberta": tiny.roberta_tokenizer()}
DEBERTA = TOKENIZERS["deberta"]
CLAIM = "the bridge opened"
sentences = st.lists(st.sampled_from(tiny.WORDS), min_size=1, max_size=30).map(" ".join)


@pytest.mark.parametrize("tokenizer", TOKENIZERS.values(), ids=TOKENIZERS)
@given(evidence=st.lists(sentences, min_size=1, max_size=10))
def test_nli_input_is_the_tokenizers_own_pair(tokenizer, evidence):
    expected = tokenizer(" ".join(evidence), CLAIM, truncation="only_first", max_length=64, return_token_type_ids=True)
    found = InputFormat("nli", tokenizer, 64).encode(CLAIM, evidence)
    assert (found.input_ids, found.token_type_ids) == (expected.input_ids, expected.token_type_ids)


@given(st.lists(sentences, max_size=10))
def test_authors_input_is_their_single_string(evidence):
    text = f"claim: {CLAIM} [SEP] evidence: {' '.join(evidence)}"
    expected = DEBERTA(text, truncation=True, max_length=64).input_ids
    assert InputFormat("authors", DEBERTA, 64).encode(CLAIM, evidence).input_ids == expected


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [([], "[CLS] ▁go [SEP]"), (["it is", "grey"], "[CLS] ▁go [SEP] ▁it ▁is [SEP] ▁grey [SEP]")],
)
def test_paper_input_separates_every_sentence(evidence, expected):
    ids = InputFormat("paper", DEBERTA).encode("go", evidence).input_ids
    assert DEBERTA.convert_ids_to_tokens(ids) == expected.split()


@pytest.mark.parametrize("name", INPUT_FORMATS)
@given(lengths=st.lists(st.integers(1, 20), max_size=10), claim_length=st.integers(1, 40))
def test_the_claim_stays_whole_and_read_counts_the_whole_sentences(name, lengths, claim_length):
    words = tiny.WORDS[2:12]
    evidence = [" ".join([word] * length) for word, length in zip(words, lengths, strict=False)]
    found = InputFormat(name, DEBERTA, 64).encode("tools " * claim_length, evidence)
    tokens = DEBERTA.convert_ids_to_tokens(found.input_ids)
    whole = [tokens.count(f"▁{word}") == length for word, length in zip(words, lengths, strict=False)]
    assert len(tokens) <= 64
    assert tokens.count("▁tools") == claim_length
    assert whole == [position < found.sentences_read for position in range(len(evidence))]


@pytest.mark.parametrize("name", INPUT_FORMATS)
@pytest.mark.parametrize("tokenizer", TOKENIZERS.values(), ids=TOKENIZERS)
def test_special_tokens_in_text_stay_text(name, tokenizer):
    def special(text):
        ids = InputFormat(name, tokenizer).encode(text, [text, text]).input_ids
        return [token for token in ids if token in tokenizer.all_special_ids]

    text = f"it {tokenizer.sep_token} is{tokenizer.cls_token}{tokenizer.pad_token} {tokenizer.mask_token}"
    assert special(text) == special("it is")
    spelled = tokenizer.decode(InputFormat(name, tokenizer).claim_ids(text))
    assert "".join(text.lower().split()) in "".join(spelled.lower().split())


def test_a_tokenizer_saved_and_reloaded_gives_the_same_ids_with_cls_and_sep(verify, tmp_path):
    verify(tiny.CLAIMS)
    verify.save_pretrained(tmp_path)
    reloaded = AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=False)
    ids = reloaded("it is", CLAIM).input_ids
    assert ids == InputFormat("nli", verify.tokenizer).encode(CLAIM, ["it is"]).input_ids
    assert (ids[0], ids[3], ids[-1]) == (reloaded.cls_token_id, reloaded.sep_token_id, reloaded.sep_token_id)
