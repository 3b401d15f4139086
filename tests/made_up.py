"""A made-up language in which each topic has characters of its own, and a tiny encoder that knows which."""

import random

TOPICS, OWN = ("a", "b", "c", "d"), 250
# Syllables of Yi, which no table of forms or sounds has.
LETTERS = [chr(0xA020 + nth) for nth in range(OWN * len(TOPICS) + 20)]
SHARED = LETTERS[-20:]


def rows(count, seed):
    """Labels and texts."""
    generator, made = random.Random(seed), []
    for nth in range(count):
        topic = nth % len(TOPICS)
        letters = generator.choices(LETTERS[topic * OWN :][:OWN], k=5) + generator.choices(SHARED, k=4)
        made.append((TOPICS[topic], "".join(generator.sample(letters, len(letters)))))
    return made


def texts_of(labelled):
    return [text for _, text in labelled]


def blank(labelled):
    return [("", text) for _, text in labelled]


def accuracy(model, labelled):
    answers = model.predict(texts_of(labelled))
    return sum(answer == label for answer, (label, _) in zip(answers, labelled, strict=True)) / len(labelled)


def save_encoder(folder, pooling="mean", **options):
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    words = ["[PAD]", "[UNK]", *LETTERS]
    tokenizer = Tokenizer(models.WordLevel({word: nth for nth, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex("."), "isolated")
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]", unk_token="[UNK]").save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        network = BertModel(BertConfig(vocab_size=len(words), **sizes))
        for topic in range(len(TOPICS)):
            network.embeddings.word_embeddings.weight[2 + topic * OWN :][:OWN, topic] += 0.3
    network.save_pretrained(folder)
    modules = [Transformer(str(folder)), Pooling(sizes["hidden_size"], pooling)]
    SentenceTransformer(modules=modules, device="cpu", **options).save(str(folder), create_model_card=False)
    return folder
